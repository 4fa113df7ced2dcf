"""The one call that every front end makes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from dynamolint.analysis.domain.observations import Hop, Sighting
from dynamolint.analysis.syntax.places import Place
from dynamolint.engine import baseline, catalog, grading
from dynamolint.engine.placing import Placer
from dynamolint.engine.report import CompileSite, Finding, Hidden, Report, Unchecked
from dynamolint.engine.siblings import hand_over
from dynamolint.engine.suppression import suppressions
from dynamolint.engine.survey import Progress, Survey, Surveyor
from dynamolint.engine.targets import target_of
from dynamolint.engine.unchecked import (
    describe_root,
    limit_reached,
    unchecked_at_sites,
    unchecked_of,
)
from dynamolint.project.limits import collector_paused
from dynamolint.project.patterns import Patterns
from dynamolint.project.project import Project, shown_path
from dynamolint.project.releases import Release, describe_releases


@collector_paused()
def check_projects(projects: Sequence[Project], progress: Progress | None = None) -> Report:
    """The settings of all projects are checked before any of them is analysed."""
    checks = [ProjectCheck(project) for project in projects]
    checks = [check for check in checks if check.project.selected] or checks[:1]
    return report_of(checks, surveys_of(checks, progress))


def surveys_of(checks: Sequence[ProjectCheck], progress: Progress | None) -> list[Survey]:
    surveys = [Surveyor(check.project).survey(check.project, progress) for check in checks]
    hand_over([check.project for check in checks], surveys)
    return surveys


def report_of(checks: Sequence[ProjectCheck], surveys: Sequence[Survey]) -> Report:
    return _merged([check.report(survey) for check, survey in zip(checks, surveys, strict=True)])


def _in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    def place(f: Finding) -> tuple[str | int, ...]:
        cause = [part for step in f.trace[-1:] for part in (step.path, step.line)]
        return f.path, f.cell or 0, f.line, f.column, f.code, f.end_line, f.end_column, *cause

    return tuple(sorted(findings, key=place))


def _merged(reports: Sequence[Report]) -> Report:
    hidden = sum((Counter(vars(report.hidden)) for report in reports), Counter[str]())
    releases = {release for report in reports for release in report.torch}
    entries = [entry for report in reports for entry in report.entries]
    entries.sort(key=lambda e: (e.path, e.cell or 0, e.line, e.target or "", e.fullgraph))
    return replace(
        reports[0],
        torch=tuple(sorted(releases, key=Release.parse)),
        torch_origin=" and ".join(dict.fromkeys(report.torch_origin for report in reports)),
        files=sum(report.files for report in reports),
        hidden=Hidden(**hidden),
        entries=tuple(entries),
        findings=_in_order(finding for report in reports for finding in report.findings),
        notices=tuple(dict.fromkeys(notice for report in reports for notice in report.notices)),
        unchecked=tuple(dict.fromkeys(item for report in reports for item in report.unchecked)),
        failures=tuple(failure for report in reports for failure in report.failures),
        _accepted=tuple(finding for report in reports for finding in report._accepted),
    )


@dataclass
class _Graded:
    shown: list[Finding] = field(default_factory=list)
    suppressed: list[Finding] = field(default_factory=list)
    elsewhere: int = 0
    """How many harm only other releases."""


class ProjectCheck:
    def __init__(self, project: Project) -> None:
        self.project = project
        settings = project.settings
        self.target = target_of(project)
        chosen = catalog.resolve(settings.select) or catalog.all_rules().values()
        self._enabled = {rule.name for rule in chosen} - {
            rule.name for rule in catalog.resolve(settings.ignore)
        }
        self._ignored_in = [
            (Patterns(project.root, [pattern]), {rule.name for rule in catalog.resolve(rules)})
            for pattern, rules in settings.per_file_ignores.items()
        ]
        self._placer = Placer(project)
        self._suppressions = cache(lambda path: suppressions(self._placer.text(shown_path(path))))

    def is_enabled(self, rule: str, path: Path) -> bool:
        path = self.project.file_of(path)
        return (
            path in self.project.selected
            and rule in self._enabled
            and not any(rule in rules and files.match(path) for files, rules in self._ignored_in)
        )

    def report(self, survey: Survey) -> Report:
        groups = list(grading.grouped(survey))
        graded = self._graded([*groups, *self._unused_suppressions(groups, survey)], survey)
        findings = [*self._unreadable_folders(), *graded.shown]
        report = Report(
            torch=tuple(map(str, self.target.releases)),
            torch_origin=self.target.origin,
            scope=survey.scope,
            files=len(self.project.selected),
            hidden=Hidden(other_releases=graded.elsewhere, suppressed=len(graded.suppressed)),
            entries=tuple(map(self._placer.placed_site, self._entries(survey))),
            findings=_in_order(findings),
            unchecked=tuple(map(self._placer.in_cell, unchecked_of(survey, self.project))),
            notices=tuple(self._notices(survey)),
            failures=tuple(f"{describe_root(root)}: {cause}" for root, cause in survey.failures),
        )
        name = self.project.settings.baseline
        if name is None:
            return report
        return baseline.applied(report, self.project.root / name, self.coverage(survey))

    def _graded(self, groups: Iterable[list[Sighting]], survey: Survey) -> _Graded:
        graded = _Graded()
        for group in groups:
            rule, path, line = group[0].rule, Path(group[0].place.path), group[0].place.line
            if not self.is_enabled(rule, path) or grading.is_harmless(group):
                continue
            finding = grading.graded(group, self.target, survey.scope)
            if finding is None:
                graded.elsewhere += 1
            elif self._is_suppressed(rule, path, line):
                graded.suppressed.append(finding)
            else:
                graded.shown.append(self._placer.placed(finding, group[0].cause))
        return graded

    def findings_of(self, part: Survey) -> tuple[Sequence[Finding], Sequence[Finding]]:
        """Return the findings of some sightings alone, and those that a comment suppresses."""
        graded = self._graded(grading.grouped(part), part)
        return _in_order(graded.shown), graded.suppressed

    def gaps_of(self, part: Survey) -> Sequence[Unchecked]:
        """Return what is unchecked at some sites alone."""
        return [self._placer.in_cell(item) for item in unchecked_at_sites(part, self.project)]

    def coverage(self, survey: Survey) -> baseline.Coverage:
        """A file that could not be read was checked for nothing else."""
        names = {rule.code: rule.name for rule in catalog.all_rules().values()}
        errors = (s for s in survey.sightings if s.rule == catalog.UNREADABLE)
        unread = {self.project.file_of(Path(error.place.path)) for error in errors}

        def covers(path: Path, code: str) -> bool:
            rule = names.get(code, "")
            return self.is_enabled(rule, path) and (
                path not in unread or rule == catalog.UNREADABLE
            )

        return covers

    def _is_suppressed(self, rule: str, path: Path, line: int) -> bool:
        if "#" not in self._placer.line(shown_path(path), line):
            return False
        comments = [comment for comment in self._suppressions(path) if comment.line == line]
        if rule == catalog.UNUSED_SUPPRESSION:  # a blanket comment would hide its own report
            comments = [comment for comment in comments if comment.selectors is not None]
        return any(comment.covers(rule) for comment in comments)

    def _unused_suppressions(
        self, groups: list[list[Sighting]], survey: Survey
    ) -> Iterator[list[Sighting]]:
        found: dict[tuple[str, int], set[str]] = defaultdict(set)
        for first, *_ in groups:
            found[first.place.path, first.place.line].add(first.rule)
        for path in self.project.selected_modules() if not survey.failures else ():
            for comment in self._suppressions(path) if survey.outlines[path].may_suppress else ():
                if unused := comment.unused(found[str(path), comment.line]):
                    place = Place(
                        str(path), comment.line, comment.column, comment.line, comment.end_column
                    )
                    message = f"{' and '.join(unused)} suppresses nothing on this line"
                    yield [Sighting(catalog.UNUSED_SUPPRESSION, place, message, "remove it")]

    def _unreadable_folders(self) -> Iterator[Finding]:
        for folder, cause in self.project.unreadable_folders.items():
            place = Place(str(folder), 1, 1, 1, 2)
            sighting = Sighting(catalog.UNREADABLE, place, f"cannot read the folder: {cause}")
            finding = grading.graded([sighting], self.target, "")
            is_named = any(map(folder.is_relative_to, self.project.named))
            finding = finding and replace(finding, fingerprint=baseline.fingerprint(""))
            if finding is not None and is_named and catalog.UNREADABLE in self._enabled:
                yield finding

    def _entries(self, survey: Survey) -> Iterator[CompileSite]:
        unresolved = survey.unresolved_sites
        sites: dict[tuple[Place, str | None, bool], dict[tuple[Hop | None, Hop], None]] = {}
        for visit in survey.visits:
            if visit.target or visit.place in unresolved:
                key = (visit.place, visit.target, visit.fullgraph)
                sites.setdefault(key, {}).update(dict.fromkeys(visit.calls))
        selected = {str(path) for path in self.project.selected_modules()}
        for (place, target, fullgraph), calls in sites.items():
            # A site matters to a file that holds it or that it may reach.
            if not target or {place.path, *(callee.path for _, callee in calls)} & selected:
                yield CompileSite(
                    path=shown_path(place.path),
                    line=place.line,
                    target=target,
                    fullgraph=fullgraph,
                    calls=grading.calls_of(calls),
                )

    def _notices(self, survey: Survey) -> Iterator[str]:
        yield from self.target.notices
        measured = catalog.measured_releases()
        if unmeasured := [release for release in self.target.releases if release not in measured]:
            yield (
                f"torch {describe_releases(unmeasured)} has not been measured, "
                "and is treated as the nearest older release"
            )
        for folder, cause in self.project.git_refusals.items():
            yield (
                f"tracked files under ignored names in `{shown_path(folder)}` were passed over, "
                f"as git could not list them: {cause}"
            )
        broken = {item for _, observed in survey.walked for item in observed.broken_configs.items()}
        for path, cause in sorted(broken):
            yield f"the config file `{shown_path(path)}` could not be used: {cause}"
        yield from map(limit_reached, survey.incomplete)
