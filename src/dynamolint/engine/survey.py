"""Deciding which roots of a project to walk, and gathering what they find."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dynamolint.analysis.domain.observations import Gap, Observations, Sighting, SiteVisit
from dynamolint.analysis.planning.plans import Plan, Root
from dynamolint.analysis.planning.reach import Reach
from dynamolint.analysis.syntax.launches import launched_files
from dynamolint.analysis.syntax.outlines import Outline
from dynamolint.analysis.syntax.places import Place
from dynamolint.engine import stand_ins
from dynamolint.engine.cache import Cache
from dynamolint.engine.targets import target_of
from dynamolint.engine.workers import Workers
from dynamolint.project.limits import collector_paused
from dynamolint.project.project import Project
from dynamolint.project.questions import digest

Progress = Callable[[int, int], None]
"""It is told how many roots are done, and how many are known. It may raise to stop the walk."""


@dataclass
class Survey:
    outlines: dict[Path, Outline]
    scope: str = "compiled"
    """In the `compiled` scope, assumed sightings stand in for a site that was not resolved."""
    sightings: list[Sighting] = field(default_factory=list)
    visits: list[SiteVisit] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    facts: set[str] = field(default_factory=set)
    incomplete: list[Root] = field(default_factory=list)
    failures: list[tuple[Root, str]] = field(default_factory=list)
    walked: list[tuple[Root, Observations]] = field(default_factory=list)
    declared_for: dict[Place, list[str]] = field(default_factory=dict)
    """The sites that declared entry points stand for, with the names of those."""
    _entered: set[tuple[str, str]] = field(default_factory=set)
    _compiled_in: set[tuple[str, str]] = field(default_factory=set)

    def add(self, root: Root, observed: Observations) -> None:
        self.walked.append((root, observed))
        self.sightings += observed.sightings
        self.visits += observed.visits
        self.gaps += observed.gaps
        self.facts.update(observed.facts)
        if root.kind == "unit":
            self._entered.update(observed.entered)
            self._compiled_in.update(observed.compiled_in)
        if observed.is_incomplete:
            self.incomplete.append(root)
        if observed.failure:
            self.failures.append((root, observed.failure))

    def covers(self, root: Root) -> bool:
        """A visible caller may have switched compiling off, so that the site is yet to be seen."""
        seen = self._compiled_in if root.calls_compile else self._entered
        path = str(root.path)
        reached = {visit.place.line for visit in self.visits if visit.place.path == path}
        return (path, root.name) in seen and reached.issuperset(root.sites)

    @property
    def unresolved_sites(self) -> set[Place]:
        resolved = {visit.place for visit in self.visits if visit.target}
        return {visit.place for visit in self.visits} - resolved

    def open_sites(self) -> list[SiteVisit]:
        """Return the sites with an unknown target, or too many, that no entry point stands for."""
        crowded = {gap.site for gap in self.gaps if gap.cause == "choices"}
        places = (self.unresolved_sites | crowded) - self.declared_for.keys()
        return [visit for visit in self.visits if visit.place in places]


def _note_releases(project: Project) -> None:
    if project.environment is not None:
        project.releases = target_of(project).releases


class Surveyor:
    """It keeps results and trees, so that a later survey redoes only what changed."""

    def __init__(self, project: Project, *, is_long_lived: bool = False) -> None:
        _note_releases(project)
        self._cache = Cache(project, is_on_disk=project.uses_cache)
        self._is_long_lived = is_long_lived
        self._workers = Workers()
        self._is_fresh = True
        self._last: Survey | None = None
        self.flags: tuple[tuple[str, bool], ...] = ()
        """Config flags that every root takes to be set."""
        self.guesses_lost_models = True
        """Modules are assumed for a site that is not resolved, which gives only notes."""

    def preview(self, project: Project, path: Path, line: int) -> Survey | None:
        """Walk only the smallest root that reached the function around an edited line last time."""
        last = self._last
        reached = [
            (-callee.line, len(observed.entered), index)
            for index, (_, observed) in enumerate(last.walked if last else ())
            for visit in observed.visits
            for _, callee in visit.calls
            if callee.path == str(path) and callee.line <= line
        ]
        roots = [root for root, _ in last.walked] if last else []
        own = [
            root
            for root in roots
            if root.kind == "assumed" and path in (root.path, *root.companions)
        ]
        chosen = [roots[min(reached)[2]]] if reached else own
        if last is None or not chosen:
            return None
        self._begin(project, None)
        survey = Survey(
            {path: self._cache.outline(path) for path in project.selected_modules()},
            last.scope,
            facts=set(last.facts),
        )
        self._walk(chosen, survey)
        return survey

    def _begin(self, project: Project, progress: Progress | None) -> None:
        if not self._is_fresh:
            _note_releases(project)
            self._cache.begin(project)
        self._is_fresh = False
        self._workers.begin(
            project, lambda path, text: digest(text) != self._cache.digest_of(str(path))
        )
        self._progress, self._done, self._known = progress, 0, 0

    def survey(self, project: Project, progress: Progress | None = None) -> Survey:
        is_first = self._is_fresh
        self._begin(project, progress)
        try:
            self._last = self._survey(project)
            return self._last
        finally:
            self._workers.close()
            if is_first or not self._is_long_lived:
                self._cache.save()

    def _survey(self, project: Project) -> Survey:
        survey = Survey({path: self._cache.outline(path) for path in project.modules})
        plan, wanted = self._plan(project, survey.outlines), project.settings.scope
        # What is sure to come keeps the workers busy between one wave and the next.
        last = self._last_roots(project, survey, plan.assumed) if wanted == "modules" else None
        coming = self._under_flags(last or ())
        self._workers.expect([root for root in coming if self._cache.result(root) is None])
        declared, *waves = plan.waves
        for wave in waves:
            self._walk([root for root in wave if not survey.covers(root)], survey)
        matched = stand_ins.match_entries(declared, survey.open_sites())
        for entry, sites in matched.items():
            for site in sites:
                survey.declared_for.setdefault(site.place, []).append(entry.name)
        self._walk(list(stand_ins.declared_roots(matched)), survey)
        if last is None:
            assumed = []
            if wanted == "auto" and survey.visits:
                lost = [site for site in survey.open_sites() if site.unresolved]
                lost = lost if self.guesses_lost_models else []
                assumed = stand_ins.assumed_for(lost, plan.assumed, project.root)
            elif wanted == "auto" and not stand_ins.is_compiled_around(project):
                survey.scope, assumed = "modules", plan.assumed
            last = self._last_roots(project, survey, assumed)
        else:
            survey.scope = "modules"
        self._walk(last, survey)
        return survey

    def _last_roots(self, project: Project, survey: Survey, assumed: list[Root]) -> list[Root]:
        """Return the assumed roots that matter, and a check of syntax for each other file."""
        selected = project.selected_modules()
        if assumed and len(selected) < len(project.modules):
            assumed = Reach(survey.outlines, self._cache.text).roots_into(selected, assumed)
        unparsed = selected.difference(*((root.path, *root.companions) for root in assumed))
        return [*assumed, *(Root("syntax", path) for path in project.modules if path in unparsed)]

    def _plan(self, project: Project, outlines: dict[Path, Outline]) -> Plan:
        launched = launched_files(project, outlines)
        shape = digest("".join(outline.shape for outline in outlines.values()) + str(len(launched)))
        plan, edited = self._cache.plan(shape)
        if plan is not None and not edited:
            return plan
        if plan is None or not plan.outlasts(edited, self._cache.text):
            from dynamolint.analysis.planning.planner import Planner  # a warm run needs none

            with collector_paused():
                plan = Planner(project, outlines, self._cache.text, self._cache.index).plan(
                    launched
                )
        self._cache.keep_plan(shape, plan)
        return plan

    def _under_flags(self, roots: Sequence[Root]) -> list[Root]:
        return [one if one.kind == "syntax" else one._replace(flags=self.flags) for one in roots]

    def _walk(self, roots: Sequence[Root], survey: Survey) -> None:
        roots = self._under_flags(roots)
        results = [self._cache.result(root) for root in roots]
        stale = [root for root, result in zip(roots, results, strict=True) if result is None]
        walked = self._workers.walk(stale)
        self._known += len(stale)
        for root, observed in zip(roots, results, strict=True):
            if observed is None:
                observed = next(walked)
                self._cache.keep(root, observed)
                self._done += 1
                if self._progress is not None:
                    self._progress(self._done, self._known)
            survey.add(root, observed)
