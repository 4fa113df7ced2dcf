"""The result of planning."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from dynamolint.engine.report import CompileSite, Finding, Report, Unchecked

VERDICTS = ("whole", "unknown", "recompiles", "breaks", "no-effect", "wrong-result", "crashes")
"""From the best to the worst."""


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """One step of a plan."""

    kind: Literal["option", "fix", "edit"]
    title: str
    cures: tuple[Finding, ...]
    detail: str = ""
    """What an option costs, or why an edit is ranked where it is."""
    is_automatic: bool = False
    """`--apply` writes it."""


class Declined(NamedTuple):
    """An option that one would expect, and why it is not offered."""

    title: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class SitePlan:
    site: CompileSite
    verdict: str
    verdict_after: str
    """The verdict once the automatic steps are taken."""
    steps: tuple[Remedy, ...]
    findings: tuple[Finding, ...]
    """All that the site reaches, notes included."""
    unchecked: tuple[Unchecked, ...]
    targets: tuple[str, ...] = ()
    """All that may be compiled there. The site names the first."""
    declined: tuple[Declined, ...] = ()
    hidden: int = 0
    """The findings that bear on the verdict, but are suppressed or were not asked about."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    report: Report
    sites: tuple[SitePlan, ...]
    other_steps: tuple[Remedy, ...] = ()
    """Those for code that no known site reaches, as in a library of models."""

    def worst_first(self) -> list[SitePlan]:
        """Return the sites in the order in which people are shown them."""
        return sorted(self.sites, key=lambda site: -VERDICTS.index(site.verdict))

    def to_json(self) -> dict[str, Any]:
        """Return what `--format json` prints."""
        report = self.report.to_json()
        return {
            "version": 1,
            "torch": report["torch"],
            "sites": list(map(_site_as_json, self.sites)),
            "other_steps": list(map(_step_as_json, self.other_steps)),
            "unchecked": report["unchecked"],
        }


def _place_as_json(place: CompileSite | Finding) -> dict[str, Any]:
    return {"path": place.path, "line": place.line} | ({"cell": place.cell} if place.cell else {})


def _site_as_json(plan: SitePlan) -> dict[str, Any]:
    return _place_as_json(plan.site) | {
        "target": plan.site.target,
        "targets": list(plan.targets),
        "verdict": plan.verdict,
        "verdict_after": plan.verdict_after,
        "steps": list(map(_step_as_json, plan.steps)),
        "declined": [one._asdict() for one in plan.declined],
    }


def _step_as_json(step: Remedy) -> dict[str, Any]:
    return {
        "kind": step.kind,
        "title": step.title,
        "detail": step.detail,
        "automatic": step.is_automatic,
        "cures": [_place_as_json(finding) | {"code": finding.code} for finding in step.cures],
    }
