"""Findings in the terms of the Language Server Protocol."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lsprotocol import types
from pygls.workspace import PositionCodec

from dynamolint.engine.catalog import all_rules
from dynamolint.engine.plan.glance import SiteVerdict
from dynamolint.engine.report import Edit, Finding, Step
from dynamolint.engine.suppression import with_suppression
from dynamolint.output.details import details, shortened, statement
from dynamolint.output.terminal import counted

PLAN_COMMAND = "dynamolint.plan"

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}


@dataclass(frozen=True)
class View:
    """One document or notebook cell, as the client has it."""

    uri: str
    lines: list[str]
    codec: PositionCodec
    uri_of: Callable[[Step], str]

    def position(self, line: int, column: int) -> types.Position:
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        return types.Position(line - 1, self.codec.client_num_units(text[: column - 1]))

    def range(self, place: Finding | Edit) -> types.Range:
        return types.Range(
            self.position(place.line, place.column), self.position(place.end_line, place.end_column)
        )

    def overlaps(self, finding: Finding, asked: types.Range) -> bool:
        own = self.range(finding)
        return own.start <= asked.end and asked.start <= own.end


def diagnostic(finding: Finding, view: View) -> types.Diagnostic:
    def related(step: Step) -> types.DiagnosticRelatedInformation:
        line = types.Range(types.Position(step.line - 1, 0), types.Position(step.line - 1, 0))
        return types.DiagnosticRelatedInformation(
            types.Location(view.uri_of(step), line), step.name
        )

    page = all_rules()[finding.rule].folder / "README.md"
    return types.Diagnostic(
        range=view.range(finding),
        message=statement(finding),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        code_description=types.CodeDescription(page.as_uri()),
        source="dynamolint",
        related_information=[related(step) for step in shortened(finding.trace) if step],
    )


def lens(site: SiteVerdict, line: int, uri: str) -> types.CodeLens:
    """`line` is where the site is now. The command names it by the line that was checked."""
    counts = {"finding": site.findings, "unchecked part": site.unchecked}
    listed = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    title = f"torch.compile: {site.verdict}" + f" ({listed})" * bool(listed)
    start = types.Position(line - 1, 0)
    command = types.Command(title, command=PLAN_COMMAND, arguments=[uri, site.line])
    return types.CodeLens(types.Range(start, start), command)


def explanation(finding: Finding) -> str:
    rule = all_rules()[finding.rule]
    listed = "\n".join(f"- {detail}" for detail in details(finding))
    why = rule.text.partition("## Why it matters\n\n")[2].partition("\n\n")[0]
    return f"**{rule.code} {rule.name}**: {rule.summary}\n\n{listed}\n\n{why}"


def actions(finding: Finding, view: View) -> Iterator[types.CodeAction]:
    def action(title: str, edits: list[types.TextEdit], is_preferred: bool) -> types.CodeAction:
        return types.CodeAction(
            title=title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic(finding, view)],
            is_preferred=is_preferred,
            edit=types.WorkspaceEdit(changes={view.uri: edits}),
        )

    if fix := finding.fix:
        edits = [types.TextEdit(view.range(edit), edit.text) for edit in fix.edits]
        yield action(fix.title if fix.safe else f"{fix.title} (unsafe)", edits, fix.safe)
    line = view.lines[finding.line - 1] if finding.line <= len(view.lines) else ""
    if suppressed := with_suppression(line, finding.rule):
        whole = types.Range(
            view.position(finding.line, 1), view.position(finding.line, len(line) + 1)
        )
        yield action(
            f"suppress {finding.code} on this line", [types.TextEdit(whole, suppressed)], False
        )
