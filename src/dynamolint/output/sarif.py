"""SARIF 2.1.0, as GitHub's code scanning reads it."""

import json
from typing import Any
from urllib.parse import quote

from dynamolint.engine.catalog import RulePage, all_rules
from dynamolint.engine.report import Finding, Report, Step, file_of, is_in_library
from dynamolint.output.details import as_paragraph, unique_fingerprints
from dynamolint.output.repository import from_repository_root
from dynamolint.output.summary import all_notices
from dynamolint.project.version import VERSION


def render(report: Report) -> str:
    report = from_repository_root(report)
    rules = list(all_rules().values())
    index = {rule.code: position for position, rule in enumerate(rules)}
    marks = unique_fingerprints(report.findings)
    run = {
        "tool": {
            "driver": {"name": "dynamolint", "version": VERSION, "rules": [*map(_rule, rules)]}
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [_invocation(report)],
        "results": [
            _result(f, index[f.code], mark) for f, mark in zip(report.findings, marks, strict=True)
        ],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1)


def _text(text: str) -> dict[str, str]:
    """SARIF reads brackets as links, and braces as placeholders."""
    for character in "\\[]":
        text = text.replace(character, f"\\{character}")
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _invocation(report: Report) -> dict[str, Any]:
    invocation: dict[str, Any] = {"executionSuccessful": not report.failures}
    if all_notices(report):
        invocation["toolExecutionNotifications"] = [
            {"level": "note", "message": _text(notice)} for notice in all_notices(report)
        ]
    return invocation


def _rule(rule: RulePage) -> dict[str, Any]:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": _text(rule.name.replace("-", " ")),
        "fullDescription": _text(rule.summary),
        "help": {
            "text": f"{rule.summary} Run `dynamolint explain {rule.code}`.",
            "markdown": rule.text,
        },
    }


def _artifact(path: str) -> dict[str, str]:
    return {"uri": quote(path, errors="surrogateescape")}


def _region(place: Any) -> dict[str, int]:
    start = {"startLine": place.line, "startColumn": place.column}
    return {**start, "endLine": place.end_line, "endColumn": place.end_column}


def _step(step: Step) -> dict[str, Any]:
    where = {
        "artifactLocation": _artifact(file_of(step)),
        "region": {"startLine": 1 if step.cell else step.line},
    }
    name = f"{step.name} ({step.path}:{step.line})" if is_in_library(step) else step.name
    return {"location": {"physicalLocation": where, "message": _text(name)}}


def _result(finding: Finding, rule_index: int, mark: str) -> dict[str, Any]:
    # The lines of a cell are not lines of the notebook's file.
    region = _region(finding) if finding.cell is None else dict.fromkeys(_region(finding), 1)
    result: dict[str, Any] = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _text(as_paragraph(finding)),
        "locations": [
            {"physicalLocation": {"artifactLocation": _artifact(finding.path), "region": region}}
        ],
        "partialFingerprints": {"dynamolint/v1": mark},
        "properties": {"certainty": finding.certainty, "conditions": list(finding.conditions)},
    }
    if finding.trace:
        result["codeFlows"] = [{"threadFlows": [{"locations": [*map(_step, finding.trace)]}]}]
    if finding.fix is not None:
        replacements = [
            {"deletedRegion": _region(edit), "insertedContent": {"text": edit.text}}
            for edit in finding.fix.edits
        ]
        change = {"artifactLocation": _artifact(finding.path), "replacements": replacements}
        safety = {"safe": finding.fix.safe}
        result["fixes"] = [
            {
                "description": _text(finding.fix.title),
                "artifactChanges": [change],
                "properties": safety,
            }
        ]
    return result
