"""Choosing the fixes that an analysis of their result bears out, and writing them."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from dynamolint.engine.catalog import UNUSED_SUPPRESSION
from dynamolint.engine.edits import Edited
from dynamolint.engine.report import Edit, Finding, Fix, Report
from dynamolint.project.project import Project, absolute, shown_path
from dynamolint.project.writing import write_atomically

_MAX_PASSES = 8


@dataclass
class Fixing:
    report: Report
    """What is left once the fixes are applied."""
    count: int = 0
    dropped: int = 0
    """How many fixes left their own finding, or raised a new one."""
    before: dict[Path, bytes] = field(default_factory=dict)
    after: dict[Path, bytes] = field(default_factory=dict)
    stamps: dict[Path, object] = field(default_factory=dict)

    def write(self) -> list[str]:
        """Return why any file was left as it is."""
        refusals = []
        for path, data in self.after.items():
            try:
                if _stamp(path) != self.stamps[path] or path.read_bytes() != self.before[path]:
                    refusals.append(f"{shown_path(path)} changed while it was checked")
                elif not os.access(path, os.W_OK):
                    refusals.append(f"{shown_path(path)} is read-only")
                else:
                    write_atomically(path, data)
            except OSError as error:
                refusals.append(f"cannot write {shown_path(path)}: {error.strerror}")
        return refusals


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class _Offer(NamedTuple):
    path: Path
    fix: Fix


class _Fault(NamedTuple):
    """A finding, in terms that do not change when code near it is edited."""

    path: Path
    code: str
    severity: str
    place: object


class _Trials:
    """Analyses of the projects as they would be with some of the fixes on offer."""

    def __init__(self, projects: Sequence[Project], check: Callable[[], Report]) -> None:
        self._projects, self._check = projects, check
        self._buffers = dict(projects[0].buffers)
        self._before = self._analyse({})

    def content(self, path: Path) -> bytes:
        given = self._buffers.get(path)
        return given.encode() if isinstance(given, str) else given or path.read_bytes()

    def edited(self, offers: Iterable[_Offer]) -> dict[Path, Edited]:
        edits: dict[Path, list[Edit]] = defaultdict(list)
        for path, fix in offers:
            edits[path] += fix.edits
        return {path: Edited(self.content(path), edits[path]) for path in edits}

    def _analyse(self, contents: Mapping[Path, bytes]) -> Report:
        with _showing_everything(self._projects, {**self._buffers, **contents}):
            return self._check()

    def _objections(self, offers: Sequence[_Offer]) -> tuple[set[_Offer], bool]:
        """Return the fixes in whose own text a finding is new or left, and if all is well."""
        files = self.edited(offers)
        contents = {path: data for path, file in files.items() if (data := file.data) is not None}
        after = self._analyse(contents) if len(contents) == len(files) else None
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

    def borne_out(self, offers: list[_Offer], accepted: Sequence[_Offer] = ()) -> list[_Offer]:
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
def _showing_everything(
    projects: Sequence[Project], buffers: dict[Path, bytes | str]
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


def plan_fixes(
    projects: Sequence[Project], check: Callable[[], Report], *, with_unsafe: bool
) -> Fixing:
    """Fix in memory, and check again for as long as that lets further fixes apply."""
    stamps = {path: _stamp(path) for project in projects for path in project.selected}
    fixing = Fixing(check(), stamps=stamps)
    for _ in range(_MAX_PASSES):
        offers = _without_overlaps(
            _Offer(absolute(finding.path), finding.fix)
            for finding in fixing.report.findings
            if finding.fix is not None and (finding.fix.safe or with_unsafe)
        )
        if not offers:
            break
        trials = _Trials(projects, check)
        accepted = trials.borne_out(offers)
        if not accepted:
            fixing.dropped, fixing.report = len(offers), _without(offers, fixing.report)
            break
        for path, file in trials.edited(accepted).items():
            fixing.before.setdefault(path, trials.content(path))
            fixing.after[path] = file.data or trials.content(path)
        fixing.count += len(accepted)
        for project in projects:
            project.buffers = {**project.buffers, **fixing.after}
        fixing.report = check()
    return fixing


def _without(offers: Sequence[_Offer], report: Report) -> Report:
    findings = (
        replace(finding, fix=None) if (absolute(finding.path), finding.fix) in offers else finding
        for finding in report.findings
    )
    return replace(report, findings=tuple(findings))


def _without_overlaps(offers: Iterable[_Offer]) -> list[_Offer]:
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
    return [_Offer(path, fix) for path, fixes in chosen.items() for fix in fixes]
