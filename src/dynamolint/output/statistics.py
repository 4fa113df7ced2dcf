"""The number of findings of each rule."""

from collections import defaultdict
from collections.abc import Iterator

from dynamolint.engine.report import Finding, Report
from dynamolint.output.summary import by_severity
from dynamolint.output.terminal import Painter


def _by_rule(report: Report) -> list[list[Finding]]:
    """The most frequent rule comes first, and equal ones in the order of their codes."""
    groups = defaultdict(list)
    for finding in report.findings:
        groups[finding.code].append(finding)
    return sorted(groups.values(), key=lambda group: (-len(group), group[0].code))


def as_json(report: Report) -> list[dict[str, object]]:
    return [
        {"code": group[0].code, "rule": group[0].rule, "count": len(group)}
        for group in _by_rule(report)
    ]


def render(report: Report, paint: Painter) -> Iterator[str]:
    groups = _by_rule(report)
    digits = max((len(str(len(group))) for group in groups), default=0)
    letters = max((len(group[0].rule) for group in groups), default=0)
    for group in groups:
        count, first = f"{len(group):>{digits}}", group[0]
        severities = paint(by_severity(group), "dim")
        yield f"{count}  {paint(first.code, 'bold')}  {first.rule:{letters}}  {severities}"
