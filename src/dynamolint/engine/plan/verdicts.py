"""What a site's findings add up to."""

from collections.abc import Iterable, Sequence

from dynamolint.engine.grading import RAISES_HERE
from dynamolint.engine.plan.model import VERDICTS
from dynamolint.engine.plan.standings import Standing
from dynamolint.engine.report import Finding

_OF_EFFECT = {"recompile": "recompiles", "graph-break": "breaks", "crash": "crashes"}


def counting(findings: Iterable[Finding], releases: Sequence[str]) -> list[Finding]:
    """Return the findings that bear on a verdict: no notes, and none about other releases."""
    return [
        finding
        for finding in findings
        if finding.severity != "note" and not finding.effects.keys().isdisjoint(releases)
    ]


def verdict_of(finding: Finding) -> str:
    """Return the worst that it does on any target release."""
    if RAISES_HERE in finding.notes:
        return "crashes"
    verdicts = (_OF_EFFECT.get(effect, effect) for effect in finding.effects.values())
    return max(verdicts, key=VERDICTS.index)


def verdict_at(standing: Standing, releases: Sequence[str]) -> str:
    """A suppressed finding may be false or may be put up with, and so leaves it open."""
    is_open = standing.unchecked or counting(standing.suppressed, releases)
    verdicts = map(verdict_of, counting(standing.findings, releases))
    return max(verdicts, key=VERDICTS.index, default="unknown" if is_open else "whole")
