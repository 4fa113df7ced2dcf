"""Deciding which roots of a project to walk, and gathering what they find."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from dynamolint.analysis.observations import Observations, Sighting, SiteVisit
from dynamolint.analysis.planning import Planner, Root
from dynamolint.engine.workers import Workers
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.project import Project

Progress = Callable[[int, int], None]
"""It is told how many roots are done, and how many are known."""


@dataclass
class Survey:
    scope: str = "compiled"
    """In the `compiled` scope, assumed sightings stand in for a site that was not resolved."""
    sightings: list[Sighting] = field(default_factory=list)
    visits: list[SiteVisit] = field(default_factory=list)
    incomplete: list[Root] = field(default_factory=list)
    failures: list[tuple[Root, str]] = field(default_factory=list)

    def add(self, root: Root, observed: Observations) -> None:
        self.sightings += observed.sightings
        self.visits += observed.visits
        if observed.is_incomplete:
            self.incomplete.append(root)
        if observed.failure:
            self.failures.append((root, observed.failure))

    @property
    def has_unresolved_site(self) -> bool:
        resolved = {visit.place for visit in self.visits if visit.target}
        return any(visit.place not in resolved for visit in self.visits)


def survey_project(project: Project, progress: Progress | None = None) -> Survey:
    @cache
    def text_of(path: Path) -> str:
        try:
            return project.text(path)
        except UnreadableSourceError:
            return ""

    planner, survey = Planner(project, text_of), Survey()
    entered: set[tuple[str, str]] = set()
    done = known = 0

    def walk(roots: Sequence[Root]) -> None:
        nonlocal done, known
        known += len(roots)
        for root, observed in zip(roots, workers.walk(roots), strict=True):
            survey.add(root, observed)
            entered.update(observed.entered if root.kind == "unit" else ())
            done += 1
            if progress is not None:
                progress(done, known)

    with closing(Workers(project)) as workers:
        for wave in (planner.declared_roots(), *planner.compiled_waves()):
            walk([root for root in wave if (str(root.path), root.name) not in entered])
        wanted = project.settings.scope
        if wanted == "modules" or (wanted == "auto" and not survey.visits):
            survey.scope = "modules"
        is_assuming = survey.scope == "modules" or (wanted == "auto" and survey.has_unresolved_site)
        last = planner.assumed_roots() if is_assuming else []
        parsed = {root.path for root in last}
        walk([*last, *(Root("syntax", path) for path in sorted(project.selected - parsed))])
    return survey
