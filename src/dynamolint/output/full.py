"""Each finding with its source line, effects, call chain and help."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence

from dynamolint.engine.report import Finding, Report
from dynamolint.output.concise import headline
from dynamolint.output.details import details
from dynamolint.output.summary import summary
from dynamolint.output.terminal import Painter, printable

LineReader = Callable[[Finding], str | None]
"""Returns the source line of a finding, if the file can be read."""

_MAX_WIDTH = 160


def render(report: Report, paint: Painter, line_of: LineReader) -> Iterator[str]:
    for finding in report.findings:
        yield from block(finding, paint, line_of)
    yield from summary(report, paint)


def block(
    finding: Finding, paint: Painter, line_of: LineReader, first: Sequence[str] = ()
) -> Iterator[str]:
    """Yield the lines of one finding, with `first` before its details."""
    yield headline(finding, paint)
    if (line := line_of(finding)) is not None:
        yield from _excerpt(finding, line, paint)
    yield from (f"  {paint(detail)}" for detail in (*first, *details(finding)))
    yield ""


def _excerpt(finding: Finding, line: str, paint: Painter) -> Iterator[str]:
    start = finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(line.rstrip())
    cut = max(start - _MAX_WIDTH // 2, 0) if len(line) > _MAX_WIDTH else 0
    line, start, end = printable(line[cut : cut + _MAX_WIDTH]), start - cut, end - cut
    before = _width(line[:start])
    gutter = " " * max(len(str(finding.line)), 4)
    yield paint(f"{finding.line:>4} | ", "dim") + line.expandtabs(4).rstrip()
    marks = "^" * max(_width(line[:end]) - before, 1)
    yield paint(f"{gutter} | ", "dim") + " " * before + paint(marks, finding.severity)


def _width(text: str) -> int:
    visible = (c for c in text.expandtabs(4) if not unicodedata.combining(c))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)
