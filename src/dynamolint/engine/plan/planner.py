"""Making a plan for some projects, and the changes that carry out its automatic steps."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from dynamolint.engine.checking import ProjectCheck
from dynamolint.engine.fixing import Fixing, stamps_of
from dynamolint.engine.grading import calls_of
from dynamolint.engine.placing import Placer
from dynamolint.engine.plan.choices import add_choices
from dynamolint.engine.plan.drafts import Draft
from dynamolint.engine.plan.manual import edits_for
from dynamolint.engine.plan.model import Declined, Plan, Remedy, SitePlan
from dynamolint.engine.plan.search import Search
from dynamolint.engine.plan.standings import NO_SITE, Analyst, Line, Standing
from dynamolint.engine.plan.verdicts import counting, verdict_at
from dynamolint.engine.report import CompileSite, Finding
from dynamolint.engine.survey import Progress
from dynamolint.engine.trials import content_of, showing_everything
from dynamolint.project.project import Project, absolute, shown_path

_KINDS = ("option", "fix", "edit")


class Planner:
    """A verdict takes every rule and file into account. The steps are for those asked about."""

    def __init__(self, projects: Sequence[Project], progress: Progress | None = None) -> None:
        self._asked = [ProjectCheck(copy(project)) for project in projects]
        self._projects = [one for one in projects if one.selected] or projects[:1]
        self._selected = {path for project in projects for path in project.selected}
        self._analyst = Analyst(self._projects, progress)

    def _is_wanted(self, finding: Finding) -> bool:
        return any(check.is_enabled(finding.rule, absolute(finding.path)) for check in self._asked)

    def _first(self) -> tuple[Draft, Search]:
        draft = Draft.first(self._projects, self._analyst)
        return draft, Search(draft, self._is_wanted, self._selected)

    def plan(self) -> Plan:
        """Plan for the projects as their files and buffers are now."""
        with showing_everything(self._projects, self._projects[0].buffers):
            first, search = self._first()
            search.take_automatic_steps()
            add_choices(search)
            return self._plan(first, search)

    def changes(self) -> Fixing:
        """Return what the automatic steps would write."""
        stamps = stamps_of(self._projects)
        with showing_everything(self._projects, self._projects[0].buffers):
            _, search = self._first()
            search.take_automatic_steps()
        after = dict(search.draft.contents or {})
        before = {path: content_of(path, self._projects[0]) for path in after}
        return Fixing(search.draft.analysis.report, search.changes, 0, before, after, stamps)

    def _plan(self, first: Draft, search: Search) -> Plan:
        report, standings = first.analysis

        def steps_at(site: Line) -> tuple[Remedy, ...]:
            left = search.left.get(site, {})
            findings = [_as_it_will_be(fault.finding, now) for fault, now in left.items()]
            steps = [
                *search.steps[site],
                *edits_for(findings, standings[site], " ".join(search.declined[site])),
            ]
            return tuple(sorted(steps, key=lambda s: (not s.is_automatic, _KINDS.index(s.kind))))

        def plan_at(site: Line) -> SitePlan:
            standing, after = standings[site], search.draft.standing(site)
            findings = tuple(filter(self._is_wanted, standing.findings))
            unasked = [one for one in standing.findings if not self._is_wanted(one)]
            taken = {step.title for step in search.steps[site]}
            declined: dict[str, Declined] = {}
            for title, (reason, faults) in search.declined[site].items():
                if title not in taken and not search.left.get(site, {}).keys().isdisjoint(faults):
                    declined.setdefault(reason, Declined(title, reason))
            return SitePlan(
                site=self._compile_site(standing),
                targets=tuple(dict.fromkeys(filter(None, (v.target for v in standing.visits)))),
                verdict=verdict_at(standing, report.torch),
                verdict_after=verdict_at(after, report.torch) if after else "unknown",
                steps=steps_at(site),
                findings=findings,
                unchecked=tuple(standing.unchecked),
                declined=tuple(declined.values()),
                hidden=len(counting([*standing.suppressed, *unasked], report.torch)),
            )

        sites = [site for site in sorted(standings) if self._concerns(standings[site])]
        asked = replace(
            report,
            files=len(self._selected),
            findings=tuple(filter(self._is_wanted, report.findings)),
        )
        return Plan(report=asked, sites=tuple(map(plan_at, sites)), other_steps=steps_at(NO_SITE))

    def _concerns(self, standing: Standing) -> bool:
        """Whether a site is in one of the files that were named, or may reach one."""
        paths = {visit.place.path for visit in standing.visits}
        paths |= {callee.path for visit in standing.visits for _, callee in visit.calls}
        named = {str(path) for check in self._asked for path in check.project.selected_modules()}
        is_lost = standing.visits and not any(visit.target for visit in standing.visits)
        return bool(is_lost or paths & named)

    def _compile_site(self, standing: Standing) -> CompileSite:
        visits = standing.visits
        path = absolute(visits[0].place.path)
        project = next((one for one in self._projects if path in one.modules), self._projects[0])
        return Placer(project).placed_site(
            CompileSite(
                path=shown_path(path),
                line=visits[0].place.line,
                target=next(filter(None, (visit.target for visit in visits)), None),
                fullgraph=any(visit.fullgraph for visit in visits),
                calls=calls_of(call for visit in visits for call in visit.calls),
            )
        )


def _as_it_will_be(first: Finding, now: Finding) -> Finding:
    """A break that an option moves within its statement keeps its place, and gets the new help."""
    if now.code == first.code:
        return first
    return replace(first, help=now.help)
