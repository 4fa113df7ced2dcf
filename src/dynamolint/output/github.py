"""Workflow commands, which GitHub Actions shows as annotations."""

from collections.abc import Iterator

from dynamolint.engine.report import Report
from dynamolint.output.details import as_paragraph
from dynamolint.output.repository import from_repository_root
from dynamolint.output.summary import all_notices
from dynamolint.output.terminal import printable


def _data(text: str) -> str:
    lines = text.replace("%", "%25").replace("\r", "%0D").split("\n")
    return "%0A".join(map(printable, lines))


def _property(value: object) -> str:
    return _data(str(value)).replace(":", "%3A").replace(",", "%2C")


def render(report: Report) -> Iterator[str]:
    for finding in from_repository_root(report).findings:
        properties: dict[str, object] = {
            "title": f"{finding.code} {finding.rule}",
            "file": finding.path,
        }
        if finding.cell is None:
            properties |= {"line": finding.line, "endLine": finding.end_line}
        if finding.cell is None and finding.line == finding.end_line:
            properties |= {"col": finding.column, "endColumn": finding.end_column}
        listed = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
        level = "notice" if finding.severity == "note" else finding.severity
        yield f"::{level} {listed}::{_data(as_paragraph(finding))}"
    for notice in all_notices(report):
        yield f"::notice title=dynamolint::{_data(notice)}"
