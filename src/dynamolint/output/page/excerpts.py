"""The few lines of source that the page shows around a fault."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dynamolint.engine.report import Finding, Step, file_of

LinesReader = Callable[[str, int | None], Sequence[str]]
"""Returns the lines of a file, or of one cell of a notebook. There are none if it is unreadable."""

_LINES_BEFORE, _LINES_AFTER = 3, 2
_MAX_MARKED_LINES = 8
_MAX_WIDTH = 200
_CUT = "\N{HORIZONTAL ELLIPSIS}"


class Line(NamedTuple):
    """It is split here, since JavaScript counts columns in other units than Python."""

    number: int
    before: str
    marked: str = ""
    after: str = ""


def of_finding(finding: Finding, lines_of: LinesReader) -> list[Line]:
    start, end = (finding.line, finding.column - 1), (finding.end_line, finding.end_column - 1)
    return _excerpt(lines_of(finding.path, finding.cell), start, end)


def of_step(step: Step, lines_of: LinesReader) -> list[Line]:
    return _excerpt(lines_of(file_of(step), step.cell), (step.line, 0), (step.line + 1, 0))


def _excerpt(lines: Sequence[str], start: tuple[int, int], end: tuple[int, int]) -> list[Line]:
    (first, first_column), (last, last_column) = start, end
    last_shown = min(last + _LINES_AFTER, first + _MAX_MARKED_LINES, len(lines))
    nearby = range(max(first - _LINES_BEFORE, 1), last_shown + 1)
    filled = [number for number in nearby if lines[number - 1].strip()]
    if not filled:
        return []
    margin = min(_indent(lines[number - 1]) for number in filled)
    shown = []
    for number in range(filled[0], filled[-1] + 1):
        text = lines[number - 1]
        left = right = margin
        if first <= number <= last:
            left = max(first_column if number == first else 0, _indent(text), margin)
            right = max(last_column if number == last else len(text), left)
        shown.append(_narrowed(number, text[margin:], left - margin, right - margin))
    return shown


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _narrowed(number: int, text: str, left: int, right: int) -> Line:
    start = max(left - _MAX_WIDTH // 2, 0) if len(text) > _MAX_WIDTH else 0
    stop = start + _MAX_WIDTH
    return Line(
        number,
        _CUT * (start > 0) + text[start:left],
        text[left : min(right, stop)],
        text[right:stop] + _CUT * (len(text) > stop),
    )
