"""Applying fixes to files, keeping their encoding, their line ends and all that is not edited."""

import io
import os
import re
import tokenize
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from dynamolint.engine.report import Edit, Fix, Report
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.limits import with_deep_stack
from dynamolint.project.parsing import check_syntax
from dynamolint.project.project import Project, absolute, shown_path
from dynamolint.project.text import decode
from dynamolint.project.writing import write_atomically

_MAX_PASSES = 8
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")


@dataclass
class Fixing:
    report: Report
    """What is left once the fixes are applied."""
    count: int = 0
    before: dict[Path, bytes] = field(default_factory=dict)
    after: dict[Path, bytes] = field(default_factory=dict)
    stamps: dict[Path, object] = field(default_factory=dict)

    def write(self) -> list[str]:
        """Return why any file was left as it is."""
        refusals = []
        for path, data in self.after.items():
            try:
                if _stamp(path) != self.stamps[path] or path.read_bytes() != self.before[path]:
                    refusals.append(f"{shown_path(path)} changed while it was checked")
                elif not os.access(path, os.W_OK):
                    refusals.append(f"{shown_path(path)} is read-only")
                else:
                    write_atomically(path, data)
            except OSError as error:
                refusals.append(f"cannot write {shown_path(path)}: {error.strerror}")
        return refusals


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def plan_fixes(
    projects: Sequence[Project], check: Callable[[], Report], *, with_unsafe: bool
) -> Fixing:
    """Fix in memory, and check again for as long as that lets further fixes apply."""
    stamps = {path: _stamp(path) for project in projects for path in project.selected}
    fixing = Fixing(check(), stamps=stamps)
    buffers = dict(projects[0].buffers)
    for _ in range(_MAX_PASSES):
        offered = defaultdict(list)
        for finding in fixing.report.findings:
            if finding.fix is not None and (finding.fix.safe or with_unsafe):
                offered[absolute(finding.path)].append(finding.fix)
        count = fixing.count
        for path, fixes in offered.items():
            given = buffers.get(path)
            old = given.encode() if isinstance(given, str) else given or path.read_bytes()
            chosen = _without_overlaps(fixes)
            new = edited(old, {edit for fix in chosen for edit in fix.edits})
            if new is not None and new != old:
                fixing.before.setdefault(path, old)
                buffers[path] = fixing.after[path] = new
                fixing.count += len(chosen)
        if fixing.count == count:
            break
        for project in projects:
            project.buffers = buffers
        fixing.report = check()
    return fixing


def _without_overlaps(fixes: Iterable[Fix]) -> list[Fix]:
    def overlap(a: Edit, b: Edit) -> bool:
        starts, ends = (
            [(e.line, e.column) for e in (a, b)],
            [(e.end_line, e.end_column) for e in (a, b)],
        )
        return a != b and starts[0] < ends[1] and starts[1] < ends[0]

    chosen: list[Fix] = []
    for fix in dict.fromkeys(fixes):
        if not any(overlap(a, b) for other in chosen for a in other.edits for b in fix.edits):
            chosen.append(fix)
    return chosen


def edited(data: bytes, edits: Iterable[Edit]) -> bytes | None:
    """Return the new content, or None if it would not be Python in the file's own encoding."""
    try:
        encoding, _ = tokenize.detect_encoding(
            io.BytesIO(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")).readline
        )
        text = data.decode(encoding)
        lines = _LINE.findall(text)
        starts = [0]
        for line in lines:
            starts.append(starts[-1] + len(line))
        for edit in sorted(
            edits, key=lambda e: (e.line, e.column, e.end_line, e.end_column, e.text), reverse=True
        ):
            nearby = lines[edit.line - 1], lines[0]
            ending = next(
                (end for line in nearby if (end := line[len(line.rstrip("\r\n")) :])), "\n"
            )
            start, end = (
                starts[edit.line - 1] + edit.column - 1,
                starts[edit.end_line - 1] + edit.end_column - 1,
            )
            text = text[:start] + edit.text.replace("\n", ending) + text[end:]
        new = text.encode(encoding)
        program = decode(new)
        with_deep_stack(partial(check_syntax, program))
    except (UnreadableSourceError, UnicodeError, SyntaxError, IndexError):
        return None
    return new
