"""Choosing the fixes that an analysis of their result bears out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dynamolint.engine.catalog import UNUSED_SUPPRESSION
from dynamolint.engine.edits import Edited
from dynamolint.engine.report import Edit, Finding, Fix, Report
from dynamolint.project.project import Project, absolute


class Offer(NamedTuple):
    path: Path
    fix: Fix


def content_of(path: Path, project: Project) -> bytes:
    given = project.buffers.get(path)
    return given.encode() if isinstance(given, str) else given or path.read_bytes()


def edited_by(offers: Iterable[Offer], project: Project) -> dict[Path, Edited]:
    edits: dict[Path, list[Edit]] = defaultdict(list)
    for path, fix in offers:
        edits[path] += fix.edits
    return {path: Edited(content_of(path, project), edits[path]) for path in edits}


def contents_of(files: Mapping[Path, Edited]) -> dict[Path, bytes] | None:
    """Return the new content of each file, or None if one would no longer be Python."""
    contents = {path: data for path, file in files.items() if (data := file.data) is not None}
    return contents if len(contents) == len(files) else None


class _Fault(NamedTuple):
    """A finding, in terms that do not change when code near it is edited."""

    path: Path
    code: str
    severity: str
    place: object


class Trials:
    """Analyses of the projects as they would be with some of the fixes on offer."""

    def __init__(self, projects: Sequence[Project], check: Callable[[], Report]) -> None:
        self._projects, self._check = projects, check
        self._buffers = dict(projects[0].buffers)
        self._before = self._analyse({})

    def _analyse(self, contents: Mapping[Path, bytes]) -> Report:
        with showing_everything(self._projects, {**self._buffers, **contents}):
            return self._check()

    def _objections(self, offers: Sequence[Offer]) -> tuple[set[Offer], bool]:
        """Return the fixes in whose own text a finding is new or left, and if all is well."""
        files = edited_by(offers, self._projects[0])
        contents = contents_of(files)
        after = None if contents is None else self._analyse(contents)
        if after is None or len(after.failures) > len(self._before.failures):
            return set(), False

        def faults(findings: Iterable[Finding], place: Callable[..., int]) -> Counter[_Fault]:
            found: Counter[_Fault] = Counter()
            for one in (one for one in findings if one.rule != UNUSED_SUPPRESSION):
                path, at = absolute(one.path), (one.line, one.column)
                where = place(files[path], *at) if path in files else (one.cell, *at)
                found[_Fault(path, one.code, one.severity, where)] += 1
            return found

        chosen = set(offers)
        staying = (f for f in self._before.findings if (absolute(f.path), f.fix) not in chosen)
        surplus = faults(after.findings, Edited.new_place) - faults(staying, Edited.old_place)
        places = {(fault.path, fault.place) for fault in surplus}
        blamed = {
            offer
            for offer in offers
            for edit in offer.fix.edits
            if (offer.path, files[offer.path].old_place(edit.line, edit.column)) in places
        }
        return blamed, not surplus

    def borne_out(self, offers: list[Offer], accepted: Sequence[Offer] = ()) -> list[Offer]:
        """Return the offers that do no harm beside those accepted, by halving where need be."""
        if not offers:
            return []
        blamed, is_well = self._objections([*accepted, *offers])
        if is_well:
            return offers
        if blamed.intersection(offers):
            return self.borne_out([offer for offer in offers if offer not in blamed], accepted)
        if len(offers) == 1:
            return []
        first = self.borne_out(offers[: len(offers) // 2], accepted)
        return first + self.borne_out(offers[len(offers) // 2 :], [*accepted, *first])


@contextmanager
def showing_everything(
    projects: Sequence[Project], buffers: Mapping[Path, bytes | str]
) -> Iterator[None]:
    """A fix may do its harm in a file, or by a rule, that this run was not asked about."""
    saved = [(project.settings, project.selected, project.buffers) for project in projects]
    for project in projects:
        project.settings = replace(
            project.settings, select=(), ignore=(), per_file_ignores={}, baseline=None
        )
        project.selected, project.buffers = {*project.selected, *project.files}, buffers
    try:
        yield
    finally:
        for project, state in zip(projects, saved, strict=True):
            project.settings, project.selected, project.buffers = state


def without_overlaps(offers: Iterable[Offer]) -> list[Offer]:
    def overlap(a: Edit, b: Edit) -> bool:
        starts, ends = (
            [(e.line, e.column) for e in (a, b)],
            [(e.end_line, e.end_column) for e in (a, b)],
        )
        return a != b and starts[0] < ends[1] and starts[1] < ends[0]

    chosen: dict[Path, list[Fix]] = defaultdict(list)
    for path, fix in dict.fromkeys(offers):
        if not any(overlap(a, b) for other in chosen[path] for a in other.edits for b in fix.edits):
            chosen[path].append(fix)
    return [Offer(path, fix) for path, fixes in chosen.items() for fix in fixes]
