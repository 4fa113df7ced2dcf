"""Carrying findings over an edit, until the file has been checked again."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from dynamolint.engine.report import Finding


class Change(NamedTuple):
    """The old lines from `first` to `last` were replaced, and those after them moved by `shift`."""

    first: int
    last: int
    shift: int

    @classmethod
    def between(cls, old: str, new: str) -> "Change":
        before, after = old.split("\n"), new.split("\n")
        head = _equal_lines(before, after)
        tail = _equal_lines(before[head:][::-1], after[head:][::-1])
        return cls(head + 1, len(before) - tail, len(after) - len(before))

    def moved(self, line: int) -> int | None:
        """Return where an old line is now, or None if it was replaced."""
        if line < self.first:
            return line
        return line + self.shift if line > self.last else None

    def carried(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        for finding in findings:
            if finding.end_line < self.first:
                yield finding
            elif finding.line > self.last:
                yield replace(
                    finding, line=finding.line + self.shift, end_line=finding.end_line + self.shift
                )


def _equal_lines(first: list[str], second: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
