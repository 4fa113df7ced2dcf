"""The findings that a project has accepted for now, so that only new ones fail."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from dynamolint.engine.report import Finding, Report
from dynamolint.project.config_files import read_config_text
from dynamolint.project.errors import UsageError
from dynamolint.project.writing import write_atomically

VERSION = 1

_HEADER = "# dynamolint baseline, format "
_ENTRY = re.compile(r"(\S+) (DYN\d{3}) ([0-9a-f]{16})")
# What a formatter may add, remove or swap.
_LAYOUT = re.compile(r"""#[^\n]*|[\s\\(),'"]""")

_Entry = tuple[str, str, str]
"""A path from the baseline's own folder, a code, and a fingerprint."""


def fingerprint(code: str) -> str:
    """Identify flagged code wherever it is moved in its file, and however it is formatted."""
    return hashlib.sha256(_LAYOUT.sub("", code).encode(errors="replace")).hexdigest()[:16]


def _relative(path: str | Path, baseline: Path) -> str:
    return Path(os.path.relpath(path, baseline.parent)).as_posix()


def _entry(finding: Finding, baseline: Path) -> _Entry:
    return _relative(finding.path, baseline), finding.code, finding.fingerprint


def read(path: Path) -> Counter[_Entry]:
    if not path.is_file():
        raise UsageError(f"there is no baseline at {path}; make one with --write-baseline")
    header, *lines = read_config_text(path).split("\n")
    if not header.startswith(_HEADER):
        raise UsageError(f"{path} is not a baseline: it does not begin with `{_HEADER}{VERSION}`")
    if header.removeprefix(_HEADER).strip() != str(VERSION):
        raise UsageError(f"{path} is in a format that only a newer dynamolint can read")
    entries: Counter[_Entry] = Counter()
    for number, line in enumerate(map(str.strip, lines), start=2):
        if match := _ENTRY.fullmatch(line):
            entries[unquote(match[1], errors="surrogateescape"), match[2], match[3]] += 1
        elif line and not line.startswith("#"):
            cause = "a merge conflict" if line.startswith(("<<<<", "====", ">>>>")) else "no entry"
            raise UsageError(f"{path}:{number}: this line of the baseline is {cause}")
    return entries


def applied(report: Report, path: Path) -> Report:
    remaining = read(path)
    kept = []
    for finding in report.findings:
        remaining[_entry(finding, path)] -= 1
        if remaining[_entry(finding, path)] < 0:
            kept.append(finding)
    accepted = report.hidden.baseline + len(report.findings) - len(kept)
    return replace(report, findings=tuple(kept), hidden=replace(report.hidden, baseline=accepted))


def write(
    path: Path, findings: Iterable[Finding], checked: Collection[tuple[Path, Collection[str]]]
) -> None:
    """Keep the old entries that this run knew nothing of: `checked` has each file's rule codes."""
    codes = {_relative(file, path): enabled for file, enabled in checked}
    old = read(path).elements() if path.is_file() and path.stat().st_size else ()
    kept = [e for e in old if e[1] not in codes.get(e[0], ()) and (path.parent / e[0]).exists()]
    entries = sorted([*kept, *(_entry(finding, path) for finding in findings)])
    lines = [
        f"{quote(file, errors='surrogateescape')} {code} {mark}\n" for file, code, mark in entries
    ]
    try:
        write_atomically(path, f"{_HEADER}{VERSION}\n{''.join(lines)}".encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
