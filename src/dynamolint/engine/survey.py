"""Deciding which roots of a project to walk, and gathering what they find."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from dynamolint.analysis.observations import Observations, Sighting, SiteVisit
from dynamolint.analysis.outlines import outline_of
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
    facts: set[str] = field(default_factory=set)
    incomplete: list[Root] = field(default_factory=list)
    failures: list[tuple[Root, str]] = field(default_factory=list)

    def add(self, root: Root, observed: Observations) -> None:
        self.sightings += observed.sightings
        self.visits += observed.visits
        self.facts.update(observed.facts)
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

    outlines = {path: outline_of(text_of(path), project.compile_words) for path in project.files}
    planner, survey = Planner(project, outlines, text_of), Survey()
    entered: set[tuple[str, str]] = set()
    compiled_in: set[tuple[str, str]] = set()
    done = known = 0

    def is_covered(root: Root) -> bool:
        """A visible caller may have switched compiling off, so that the site is yet to be seen."""
        return (str(root.path), root.name) in (compiled_in if root.calls_compile else entered)

    def walk(roots: Sequence[Root]) -> None:
        nonlocal done, known
        known += len(roots)
        for root, observed in zip(roots, workers.walk(roots), strict=True):
            survey.add(root, observed)
            if root.kind == "unit":
                entered.update(observed.entered)
                compiled_in.update(observed.compiled_in)
            done += 1
            if progress is not None:
                progress(done, known)

    with closing(Workers(project)) as workers:
        for wave in (planner.declared_roots(), *planner.compiled_waves()):
            walk([root for root in wave if not is_covered(root)])
        wanted = project.settings.scope
        if wanted == "modules" or (wanted == "auto" and not survey.visits):
            survey.scope = "modules"
        is_assuming = survey.scope == "modules" or (wanted == "auto" and survey.has_unresolved_site)
        last = planner.assumed_roots() if is_assuming else []
        parsed = {path for root in last for path in (root.path, *root.companions)}
        walk(last)
        walk([Root("syntax", path) for path in sorted(project.selected - parsed)])
    return survey
