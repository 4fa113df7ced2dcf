"""A project with some changes made in memory, and which of its first faults are left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from dynamolint.engine.edits import Edited
from dynamolint.engine.plan.model import VERDICTS
from dynamolint.engine.plan.standings import NO_SITE, Analysis, Analyst, Flags, Line, Standing
from dynamolint.engine.plan.verdicts import counting, verdict_of
from dynamolint.engine.report import Finding, is_in_library
from dynamolint.engine.trials import Offer, Trials, contents_of, edited_by
from dynamolint.project.project import Project, absolute

_Files = Mapping[Path, Edited]
# What a guard on data does depends on the operators around it, which no witness can show.
_NEVER_A_SUCCESSOR = "data-dependent-guard"


@dataclass(eq=False)
class Fault:
    """One finding at one site, as it was first seen. It keeps its identity as code is edited."""

    site: Line
    finding: Finding


@dataclass(frozen=True)
class Draft:
    projects: Sequence[Project]
    analyst: Analyst
    analysis: Analysis
    sites: Mapping[Line, Line]
    """Where each of the first sites is now, if it is still there."""
    faults: Mapping[Fault, Finding]
    """Each fault that counts, with the finding that it now has."""
    history: tuple[_Files, ...] = ()
    contents: Mapping[Path, bytes] | None = None
    flags: Flags = ()

    @classmethod
    def first(cls, projects: Sequence[Project], analyst: Analyst) -> Draft:
        analysis = analyst.analyse()
        faults = {
            Fault(site, finding): finding
            for site, standing in analysis.standings.items()
            for finding in counting(standing.findings, analysis.report.torch)
        }
        return cls(projects, analyst, analysis, {site: site for site in analysis.standings}, faults)

    def standing(self, site: Line) -> Standing | None:
        return self.analysis.standings[self.sites[site]] if site in self.sites else None

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Let the projects read this draft's text in place of their files."""
        before = self.projects[0].buffers
        for project in self.projects:
            project.buffers = {**before, **(self.contents or {})}
        try:
            yield
        finally:
            for project in self.projects:
                project.buffers = before

    def borne_out(self, fixes: list[Offer]) -> list[Offer]:
        """Return the fixes that pass the test which `--fix` sets them."""
        with self.opened():
            return Trials(self.projects, lambda: self.analyst.analyse().report).borne_out(fixes)

    def then(self, offers: Iterable[Offer] = (), flags: Flags = ()) -> Draft | None:
        """Return it with more changes, or None if the result cannot be analysed."""
        with self.opened():
            files = edited_by(offers, self.projects[0])
        if (contents := contents_of(files)) is None:
            return None
        draft = replace(self, contents={**(self.contents or {}), **contents})
        with draft.opened():
            analysis = self.analyst.analyse((*self.flags, *flags))
        if len(analysis.report.failures) > len(self.analysis.report.failures):
            return None
        draft = replace(draft, analysis=analysis, history=(*self.history, files))
        draft = replace(draft, sites=self._moved_sites(analysis, files), flags=self.flags + flags)
        return replace(draft, faults=dict(self._carried(draft, files)))

    def _moved_sites(self, after: Analysis, files: _Files) -> dict[Line, Line]:
        def old_line(site: Line, analysis: Analysis) -> Line:
            file, visits = files.get(Path(site.path)), analysis.standings[site].visits
            if file is None or not visits:
                return site
            place = file.new_place if analysis is after else file.old_place
            return Line(site.path, file.old_line(place(*visits[0].place[1:3])))

        moved = {old_line(site, after): site for site in after.standings}
        found = {
            first: moved.get(old_line(now, self.analysis)) for first, now in self.sites.items()
        }
        return {first: now for first, now in found.items() if now is not None}

    def _carried(self, after: Draft, files: _Files) -> Iterator[tuple[Fault, Finding]]:
        firsts = {now: first for first, now in after.sites.items()}
        earlier: dict[object, list[Fault]] = defaultdict(list)
        for fault, finding in self.faults.items():
            site = fault.site if fault.site in after.sites else NO_SITE
            earlier[site, _statement(finding, files, is_new=False)].append(fault)
        later = [
            (firsts.get(site, NO_SITE), finding)
            for site, standing in after.analysis.standings.items()
            for finding in counting(standing.findings, after.analysis.report.torch)
        ]
        for is_same in (_is_unchanged, _is_of_one_rule, _is_successor):
            unmatched = []
            for site, finding in later:
                there = earlier[site, _statement(finding, files, is_new=True)]
                old = next((one for one in there if is_same(self.faults[one], finding)), None)
                if old is None:
                    unmatched.append((site, finding))
                else:
                    there.remove(old)
                    yield old, finding
            later = unmatched
        yield from ((Fault(site, after._as_at_first(found)), found) for site, found in later)

    def _as_at_first(self, finding: Finding) -> Finding:
        """Return a new finding with the line that its code had before all changes."""
        line, column = finding.line, finding.column
        for files in reversed(self.history):
            if file := files.get(absolute(finding.path)):
                line, column = file.old_line(file.new_place(line, column)), 1
        return replace(finding, line=line)


def _statement(finding: Finding, files: _Files, *, is_new: bool) -> object:
    """Return a finding's line in the older text, with its cause in a library."""
    line = finding.line
    if file := files.get(absolute(finding.path)):
        line = file.old_line((file.new_place if is_new else file.old_place)(line, finding.column))
    causes = [(step.path, step.line) for step in finding.trace[-1:] if is_in_library(step)]
    return finding.path, finding.cell, line, *causes


def _is_no_worse(old: Finding, new: Finding) -> bool:
    return VERDICTS.index(verdict_of(new)) <= VERDICTS.index(verdict_of(old))


def _is_unchanged(old: Finding, new: Finding) -> bool:
    return _is_of_one_rule(old, new) and old.fingerprint == new.fingerprint


def _is_of_one_rule(old: Finding, new: Finding) -> bool:
    return old.code == new.code and _is_no_worse(old, new)


def _is_successor(old: Finding, new: Finding) -> bool:
    """`if x.item() > 0` breaks at the test once it no longer breaks at the number."""
    return new.rule != _NEVER_A_SUCCESSOR and _is_no_worse(old, new)
