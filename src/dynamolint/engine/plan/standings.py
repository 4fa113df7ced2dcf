"""What an analysis says of each compile site on its own, where a check merges them all."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from dynamolint.analysis.domain.observations import Sighting, SiteVisit
from dynamolint.engine.checking import ProjectCheck, report_of
from dynamolint.engine.report import Finding, Report, Unchecked
from dynamolint.engine.siblings import hand_over
from dynamolint.engine.survey import Progress, Survey, Surveyor
from dynamolint.project.limits import collector_paused
from dynamolint.project.project import Project

Flags = tuple[tuple[str, bool], ...]


class Line(NamedTuple):
    """Where a site is. Two calls of `compile` on one line are one site."""

    path: str
    line: int


NO_SITE = Line("", 0)
"""It stands for all the code that no known site reaches."""


@dataclass
class Standing:
    visits: list[SiteVisit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    suppressed: list[Finding] = field(default_factory=list)


class Analysis(NamedTuple):
    report: Report
    standings: Mapping[Line, Standing]


class Analyst:
    """Analyses projects with the buffers that they have at the time, redoing what changed."""

    def __init__(self, projects: Sequence[Project], progress: Progress | None) -> None:
        self._projects, self._progress = projects, progress
        self._surveyors = [Surveyor(project, is_long_lived=True) for project in projects]
        self._known: dict[tuple[frozenset[tuple[Path, bytes | str]], Flags], Analysis] = {}

    def analyse(self, flags: Flags = ()) -> Analysis:
        key = (frozenset(self._projects[0].buffers.items()), flags)
        if key not in self._known:
            self._known[key] = self._analyse(flags)
        return self._known[key]

    @collector_paused()
    def _analyse(self, flags: Flags) -> Analysis:
        checks, surveys = [ProjectCheck(project) for project in self._projects], []
        for project, surveyor in zip(self._projects, self._surveyors, strict=True):
            surveyor.flags, surveyor.guesses_lost_models = flags, False
            surveys.append(surveyor.survey(project, self._progress))
        hand_over(self._projects, surveys)
        standings: dict[Line, Standing] = defaultdict(Standing)
        homes = [_homes(survey) for survey in surveys]
        all_homes = {line: sites for found in homes for line, sites in found.items()}
        for check, survey in zip(checks, surveys, strict=True):
            for site, part in _by_site(survey, all_homes).items():
                _add(standings[site], site, part, check)
        return Analysis(report_of(checks, surveys), dict(standings))


def standings_in(modules: Set[Path], check: ProjectCheck, survey: Survey) -> dict[Line, Standing]:
    """Return the standing of each site in some modules, from a survey that is already made."""
    standings: dict[Line, Standing] = defaultdict(Standing)
    for site, part in _by_site(survey, _homes(survey)).items():
        if Path(site.path) in modules:
            _add(standings[site], site, part, check)
    return dict(standings)


def _add(standing: Standing, site: Line, part: Survey, check: ProjectCheck) -> None:
    standing.visits += part.visits
    shown, suppressed = check.findings_of(part)
    standing.findings += shown
    standing.suppressed += suppressed
    standing.unchecked += check.gaps_of(part) if site != NO_SITE else ()


def _homes(survey: Survey) -> dict[Line, list[Line]]:
    """Map the line of each site to itself, and that of an entry point to those it stands for."""
    homes = {Line(*visit.place[:2]): [Line(*visit.place[:2])] for visit in survey.visits}
    for root, observed in survey.walked:
        declared = survey.declared_for.items() if root.kind == "declared" else ()
        if sites := [Line(*place[:2]) for place, names in declared if root.name in names]:
            own = (visit for visit in observed.visits if visit.label == "entry point")
            homes.update({Line(*visit.place[:2]): list(dict.fromkeys(sites)) for visit in own})
    return homes


def _by_site(survey: Survey, homes: Mapping[Line, list[Line]]) -> dict[Line, Survey]:
    def empty() -> Survey:
        return replace(survey, sightings=[], visits=[], gaps=[], incomplete=[])

    def sites_of(sighting: Sighting) -> list[Line]:
        start = Line(*sighting.trace[0][:2]) if sighting.trace else NO_SITE
        return [NO_SITE] if sighting.assumed else homes.get(start, [NO_SITE])

    parts: dict[Line, Survey] = defaultdict(empty, {NO_SITE: empty()})
    # A site's own visits come before those of the entry points that stand for it.
    for visit in sorted(survey.visits, key=lambda visit: visit.label == "entry point"):
        for site in homes[Line(*visit.place[:2])]:
            parts[site].visits.append(visit)
    for sighting in survey.sightings:
        for site in sites_of(sighting):
            parts[site].sightings.append(sighting)
    for gap in survey.gaps:
        for site in homes.get(Line(*gap.site[:2]), ()):
            parts[site].gaps.append(gap)
    for root, observed in survey.walked:
        visits = observed.visits if observed.is_incomplete or observed.failure else ()
        for site in {site for visit in visits for site in homes[Line(*visit.place[:2])]}:
            parts[site].incomplete.append(root)
    return parts
