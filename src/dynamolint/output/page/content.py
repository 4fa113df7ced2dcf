"""What the page's script is given: a plan as plain data, with its words and source lines."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

from dynamolint.engine import catalog
from dynamolint.engine.plan.model import Plan, Remedy, SitePlan
from dynamolint.engine.report import Finding, Report, Unchecked, is_in_library
from dynamolint.output.details import describe_effects
from dynamolint.output.page import excerpts
from dynamolint.output.page.call_tree import CallTree
from dynamolint.output.summary import hidden_counts, other_notices, release_ranges, where
from dynamolint.output.terminal import counted, printable
from dynamolint.project.version import VERSION

Data = dict[str, Any]


class _Numbering:
    """Each finding is in the page once, and all else refers to it by number.

    One fault gives a finding for each site that reaches it, with that site's trace and severity.
    """

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._numbers: dict[Hashable, int] = {}
        self._faults: dict[Hashable, int] = {}

    def __call__(self, findings: Iterable[Finding]) -> list[int]:
        return list(dict.fromkeys(map(self._number, findings)))

    def _number(self, finding: Finding) -> int:
        key = (self.fault_of(finding), finding.trace, finding.severity, finding.help)
        if key not in self._numbers:
            self._numbers[key] = len(self.findings)
            self.findings.append(finding)
        return self._numbers[key]

    def fault_of(self, finding: Finding) -> int:
        cause = [where(step) for step in finding.trace[-1:] if is_in_library(step)]
        span = (finding.column, finding.end_line, finding.end_column)
        key = (finding.code, where(finding), *span, *cause)
        return self._faults.setdefault(key, len(self._faults))


def content_of(plan: Plan, lines_of: excerpts.LinesReader) -> Data:
    report, numbers = plan.report, _Numbering()
    sites = [_site(site, numbers) for site in plan.worst_first()]
    at_sites = {numbers.fault_of(finding) for site in plan.sites for finding in site.findings}
    elsewhere = {
        "findings": numbers(f for f in report.findings if numbers.fault_of(f) not in at_sites),
        "steps": [_step(step, numbers) for step in plan.other_steps],
    }
    unread = [
        Unchecked(path=one.path, line=one.line, cell=one.cell, reason=one.message, help=one.help)
        for one in report.findings
        if one.rule == catalog.UNREADABLE
    ]
    rules = {finding.rule for finding in numbers.findings}
    content = {
        "project": Path.cwd().name,
        "facts": _facts(report),
        "scope": report.scope,
        "sites": sites,
        "elsewhere": elsewhere,
        "findings": [_finding(finding, numbers, lines_of) for finding in numbers.findings],
        "rules": {
            rule.code: {"name": rule.name, "summary": rule.summary}
            for rule in catalog.all_rules().values()
            if rule.name in rules
        },
        "unchecked": list(map(_unchecked, [*unread, *report.unchecked])),
        "notices": other_notices(report),
        "hidden": hidden_counts(report),
        "failures": report.failures,
    }
    return {key: _printable(value) for key, value in content.items()}


def _facts(report: Report) -> list[str]:
    return [
        f"torch {release_ranges(report.torch)} ({report.torch_origin})",
        counted(report.files, "file"),
        f"scope {report.scope}",
        f"dynamolint {VERSION}",
    ]


def _site(plan: SitePlan, numbers: _Numbering) -> Data:
    tree = CallTree(plan.site, plan.findings)
    return {
        "where": where(plan.site),
        "target": plan.site.target,
        "otherTargets": [target for target in plan.targets if target != plan.site.target],
        "fullgraph": plan.site.fullgraph,
        "verdict": plan.verdict,
        "verdictAfter": plan.verdict_after,
        "steps": [_step(step, numbers) for step in plan.steps],
        "findings": numbers(plan.findings),
        "declined": [one._asdict() for one in plan.declined],
        "hidden": plan.hidden,
        "outside": numbers(tree.outside),
        "unchecked": list(map(_unchecked, plan.unchecked)),
        "nodes": [
            {
                "name": node.function.name,
                "where": where(node.function),
                "path": node.function.path,
                "parent": node.parent,
                "order": tree.order_of(node),
                "findings": numbers(node.findings),
                "isRepeat": node.is_repeat,
                "isInLibrary": is_in_library(node.function),
            }
            for node in tree.nodes
        ],
    }


def _step(step: Remedy, numbers: _Numbering) -> Data:
    return {
        "kind": step.kind,
        "title": step.title,
        "detail": step.detail,
        "isAutomatic": step.is_automatic,
        "findings": numbers(step.cures),
    }


def _finding(finding: Finding, numbers: _Numbering, lines_of: excerpts.LinesReader) -> Data:
    return {
        "fault": numbers.fault_of(finding),
        "code": finding.code,
        "severity": finding.severity,
        "certainty": finding.certainty,
        "message": finding.message,
        "where": where(finding),
        "path": finding.path,
        "source": excerpts.of_finding(finding, lines_of),
        "causes": [
            {"where": where(step), "source": excerpts.of_step(step, lines_of)}
            for step in finding.trace[-1:]
            if is_in_library(step)
        ],
        "help": finding.help,
        "effect": finding.effect and describe_effects(finding),
        "reported": finding.reported,
        "notes": finding.notes,
        "fix": finding.fix and finding.fix.title,
        "trace": [(step.name, where(step)) for step in finding.trace],
    }


def _unchecked(item: Unchecked) -> Data:
    return {"where": where(item), "reason": item.reason, "help": item.help}


def _printable(value: object) -> object:
    """A mark that reverses text would mislead in a browser as it does in a terminal."""
    match value:
        case str():
            return printable(value)
        case list() | tuple():
            return list(map(_printable, value))
        case dict():
            return {key: _printable(inner) for key, inner in value.items()}
    return value
