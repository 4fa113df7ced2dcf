"""One line for each finding."""

from collections.abc import Iterator

from dynamolint.engine.report import Finding, Report
from dynamolint.output.details import statement
from dynamolint.output.summary import summary, where
from dynamolint.output.terminal import Painter


def headline(finding: Finding, paint: Painter) -> str:
    place = paint(f"{where(finding)}:{finding.column}:", "bold")
    label = paint(f"{finding.severity} {finding.code}", finding.severity)
    return f"{place} {label} {paint(statement(finding))}"


def render(report: Report, paint: Painter) -> Iterator[str]:
    yield from (headline(finding, paint) for finding in report.findings)
    yield from summary(report, paint)
