"""The findings that a project has accepted for now, so that only new and worse ones fail."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from dynamolint.engine.report import SEVERITIES, Finding, Report
from dynamolint.project.config_files import read_config_text
from dynamolint.project.errors import UsageError
from dynamolint.project.project import absolute, shown_path
from dynamolint.project.writing import write_atomically

VERSION = 2

_HEADER = "# dynamolint baseline, format "
_ANY = "any"
"""Stands for the severity of an entry that comes from format 1, which recorded none."""
_ACCEPTED = (*SEVERITIES, _ANY)
_ENTRY = re.compile(r"(\S+)\s+(DYN\d{3})\s+([0-9a-f]{16})(?:\s+(\S+))?")
# What a formatter may add, remove or swap.
_LAYOUT = re.compile(r"""#[^\n]*|[\s\\(),'"]""")
_MAX_ENTRIES_NAMED = 5

Coverage = Callable[[Path, str], bool]
"""Whether a run checked a file for the rule with this code."""


class _Entry(NamedTuple):
    path: str
    """From the baseline's own folder."""
    code: str
    fingerprint: str
    severity: str


@dataclass
class _Matching:
    """Findings are given by their index."""

    accepted: set[int] = field(default_factory=set)
    worse: dict[int, str] = field(default_factory=dict)
    """Each with the severity that its entry accepts."""
    unmatched: list[_Entry] = field(default_factory=list)


def fingerprint(code: str) -> str:
    """Identify flagged code wherever it is moved in its file, and however it is formatted."""
    return hashlib.sha256(_LAYOUT.sub("", code).encode(errors="replace")).hexdigest()[:16]


def applied(report: Report, path: Path, covers: Coverage) -> Report:
    """Hide the accepted findings, mark those that got worse, and name the useless entries."""
    entries = [*_one_for_each_cause(_read(path), report.findings, path)]
    matching = _matched([_entry(finding, path) for finding in report.findings], entries)
    shown = (
        _marked_worse(finding, matching.worse[index]) if index in matching.worse else finding
        for index, finding in enumerate(report.findings)
        if index not in matching.accepted
    )
    notices = [*_upgrade_notices(path, entries)]
    if not report.failures:
        notices += _stale_notices(path, matching.unmatched, covers)
    return replace(
        report,
        findings=tuple(shown),
        hidden=replace(report.hidden, baseline=report.hidden.baseline + len(matching.accepted)),
        notices=(*report.notices, *notices),
        _accepted=tuple(report.findings[index] for index in sorted(matching.accepted)),
    )


def write(path: Path, findings: Iterable[Finding], covers: Coverage) -> list[str]:
    """Accept the findings, and keep the old entries that this run cannot judge. Return notices."""
    entries = [_entry(finding, path) for finding in findings]
    old = _read(path) if path.is_file() and path.stat().st_size else []
    for entry in _matched(entries, old).unmatched:
        file = _file(entry, path)
        if not covers(file, entry.code) and not _is_gone(file):
            entries.append(entry)
    lines = [
        f"{quote(file, errors='surrogateescape')} {' '.join(rest)}\n"
        for file, *rest in sorted(entries)
    ]
    try:
        write_atomically(path, f"{_HEADER}{VERSION}\n{''.join(lines)}".encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return [*_upgrade_notices(path, entries)]


def _entry(finding: Finding, baseline: Path) -> _Entry:
    path = Path(os.path.relpath(finding.path, baseline.parent)).as_posix()
    return _Entry(path, finding.code, finding.fingerprint, finding.severity)


def _one_for_each_cause(
    entries: Iterable[_Entry], findings: Iterable[Finding], baseline: Path
) -> Iterator[_Entry]:
    """An entry that names only the project's line accepts all that a library causes there."""
    causes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for finding in findings:
        mark = finding._line_fingerprint or finding.fingerprint
        causes[(*_entry(finding, baseline)[:2], mark)].append(finding.fingerprint)
    for entry in entries:
        for mark in dict.fromkeys(causes.get(entry[:3], [entry.fingerprint])):
            yield entry._replace(fingerprint=mark)


def _file(entry: _Entry, baseline: Path) -> Path:
    return absolute(baseline.parent / entry.path)


def _is_gone(file: Path) -> bool:
    try:
        file.stat()
    except (OSError, ValueError) as error:
        return not isinstance(error, PermissionError)
    return False


def _read(path: Path) -> list[_Entry]:
    if not path.is_file():
        raise UsageError(f"there is no baseline at {path}; make one with --write-baseline")
    header, *lines = map(str.strip, read_config_text(path).split("\n"))
    version = header.removeprefix(_HEADER).strip()
    if not header.startswith(_HEADER) or not version.isdecimal():
        raise UsageError(f"{path} is not a baseline: it does not begin with `{_HEADER}{VERSION}`")
    if version not in ("1", "2"):
        raise UsageError(f"{path} is in a format that only a newer dynamolint can read")
    return [
        _parsed(line, f"{path}:{number}: this line of the baseline", has_severity=version != "1")
        for number, line in enumerate(lines, start=2)
        if line and not line.startswith("#")
    ]


def _parsed(line: str, subject: str, *, has_severity: bool) -> _Entry:
    match = _ENTRY.fullmatch(line)
    if match is None:
        cause = "a merge conflict" if line.startswith(("<<<<", "====", ">>>>")) else "no entry"
        raise UsageError(f"{subject} is {cause}")
    file, code, mark, severity = match.groups()
    if has_severity and severity not in _ACCEPTED:
        raise UsageError(f"{subject} must end in a severity: {', '.join(_ACCEPTED)}")
    if severity and not has_severity:
        raise UsageError(f"{subject} has a fourth column, but the header says format 1")
    return _Entry(unquote(file, errors="surrogateescape"), code, mark, severity or _ANY)


def _matched(found: Sequence[_Entry], entries: Iterable[_Entry]) -> _Matching:
    """Pair findings with entries. Where code repeats, severity decides, and not the order."""

    def rank(entry: _Entry) -> int:
        return _ACCEPTED.index(entry.severity)

    spare: dict[tuple[str, ...], list[_Entry]] = defaultdict(list)
    for entry in sorted(entries, key=rank):
        spare[entry[:3]].append(entry)
    matching = _Matching()

    def accept(index: int, severities: Sequence[str]) -> None:
        own = spare[found[index][:3]]
        mildest = next((entry for entry in own if entry.severity in severities), None)
        if mildest is not None and index not in matching.accepted:
            own.remove(mildest)
            matching.accepted.add(index)

    worst_first = sorted(range(len(found)), key=lambda index: -rank(found[index]))
    for index in worst_first:
        accept(index, SEVERITIES[rank(found[index]) :])
    for index in range(len(found)):  # format 1 accepts the first in the file, whatever they are
        accept(index, [_ANY])
    for index in worst_first:
        if index not in matching.accepted and (milder := spare[found[index][:3]]):
            matching.worse[index] = milder.pop().severity
    matching.unmatched = sorted(entry for own in spare.values() for entry in own)
    return matching


def _marked_worse(finding: Finding, accepted: str) -> Finding:
    """The message is the one text that every format and front end shows."""
    return replace(finding, message=f"{finding.message} (worse than the baseline's {accepted})")


def _upgrade_notices(path: Path, entries: Iterable[_Entry]) -> Iterator[str]:
    if count := sum(entry.severity == _ANY for entry in entries):
        yield (
            f"{shown_path(path)} has {_counted(count)} from format 1, accepting any severity; "
            "to upgrade, run --write-baseline on the whole project while it has no new findings"
        )


def _stale_notices(path: Path, unmatched: Iterable[_Entry], covers: Coverage) -> Iterator[str]:
    """Files that are gone get their own notice, which is the same in each project of a run."""
    stale: dict[str, list[str]] = defaultdict(list)
    for entry in unmatched:
        file = _file(entry, path)
        if covers(file, entry.code):
            stale["matching nothing"].append(f"{shown_path(file)} {entry.code}")
        elif _is_gone(file):
            stale["whose file is gone"].append(f"{shown_path(file)} {entry.code}")
    for cause, names in stale.items():
        distinct = list(dict.fromkeys(names))
        listed = ", ".join(distinct[:_MAX_ENTRIES_NAMED])
        more = ", ..." if len(distinct) > _MAX_ENTRIES_NAMED else ""
        yield (
            f"{shown_path(path)} has {_counted(len(names))} {cause} ({listed}{more}); "
            "--write-baseline removes such entries"
        )


def _counted(entries: int) -> str:
    return "1 baseline entry" if entries == 1 else f"{entries:,} baseline entries"
