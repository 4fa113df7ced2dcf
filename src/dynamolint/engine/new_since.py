"""Keeping only the findings that a git revision lacks, or has milder."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from dynamolint.engine.catalog import UNREADABLE
from dynamolint.engine.pairing import Home, Located, Pairing, weight
from dynamolint.engine.past import Check, Past
from dynamolint.engine.report import Finding, Report, Unchecked
from dynamolint.engine.statements import Statements
from dynamolint.project.project import Project, absolute, shown_path
from dynamolint.project.releases import Release, describe_releases
from dynamolint.project.revisions import find_revision
from dynamolint.project.snapshots import snapshot_of


@dataclass(frozen=True)
class _Earlier:
    """What is kept of a commit's report once its snapshot is gone."""

    findings: list[Located]
    copies: dict[Home, int]
    """How often each flagged statement was there."""
    unchecked: list[tuple[Path, str]]
    torch: tuple[str, ...]
    notices: list[str]


class NewSince:
    """It finds the revision at once, and checks it only when there is something to compare."""

    def __init__(
        self, name: str, projects: Sequence[Project], check: Check, torch_version: str | None
    ) -> None:
        """A `torch_version` holds for the revision too, whatever that declares."""
        self._revision = find_revision(name, (project.root for project in projects))
        self._projects, self._check, self._torch_version = projects, check, torch_version
        self._earlier = cache(self._check_commit)

    def applied(self, report: Report) -> Report:
        """Hide the old findings, and mark those that got worse."""
        old, milder, notices = self._judged(report)
        findings = (*report.findings, *report._accepted)
        shown = [
            self._marked_worse(findings[index], milder[index])
            if index in milder
            else findings[index]
            for index in _outside_the_baseline(report, old)
            if index not in old
        ]
        report = replace(
            report,
            findings=tuple(sorted(shown, key=lambda f: (f.path, f.cell or 0, f.line, f.column))),
            hidden=replace(report.hidden, not_new=len(report.findings) - len(shown)),
            notices=tuple(dict.fromkeys((*report.notices, *notices))),
            _since=self._revision.name,
        )
        is_gate = self._projects[0].settings.fail_on_unchecked
        return self._with_only_new_unchecked(report) if is_gate else report

    def without_old_fixes(self, report: Report) -> Report:
        """Keep the old findings, by which a fix is judged too, but offer no fix for them."""
        old, _, _ = self._judged(report)
        findings = (replace(f, fix=None) if i in old else f for i, f in enumerate(report.findings))
        return replace(report, findings=tuple(findings))

    def _judged(self, report: Report) -> tuple[set[int], dict[int, Finding], list[str]]:
        """Return the indexes of the old findings, the milder form of others, and notices.

        Those that a baseline hides are counted after the rest, and take their earlier selves too.
        """
        statements = cache(self._statements_now)
        present = {
            index: Located(f, _real(f.path), statements(_real(f.path)).at(f.cell, f.line))
            for index, f in enumerate((*report.findings, *report._accepted))
        }
        new, milder, notices = present, dict[int, Finding](), [*self._revision.notices]
        for commit in self._revision.commits:
            if not new or not report.findings:
                break
            earlier = self._earlier(commit)
            copies = earlier.copies.items()
            lost = {home for home, count in copies if statements(home[0]).counts[home[1:]] < count}
            pairing = Pairing(earlier.findings, lost)
            # What the first commit had goes first, so that two commits do not hide two copies.
            list(pairing.pairs({index: one for index, one in present.items() if index not in new}))
            pairs = dict(pairing.pairs(new))
            milder = pairs | milder
            new = {
                index: one
                for index, one in new.items()
                if index not in pairs or weight(pairs[index]) < weight(one.finding)
            }
            notices += self._explanations(earlier, report, {one.file for one in new.values()})
        return present.keys() - new.keys(), milder, notices if new and report.findings else []

    def _explanations(self, earlier: _Earlier, report: Report, files: set[Path]) -> Iterator[str]:
        """Yield why findings in these files may be new, other than for an edit."""
        name = self._revision.name
        yield from earlier.notices
        if earlier.torch not in ((), report.torch):
            was = describe_releases([*map(Release.parse, earlier.torch)])
            yield f"at {name}, the target was torch {was}"
        for one in earlier.findings:
            if one.finding.rule == UNREADABLE and one.file in files:
                yield f"at {name}, `{shown_path(one.file)}` was not checked: {one.finding.message}"

    def _statements_now(self, file: Path) -> Statements:
        first = self._projects[0]
        spelled = next((path for path in first.buffers if _real(path) == file), file)
        return Statements(first, spelled)

    def _check_commit(self, commit: str) -> _Earlier:
        checked = [file for project in self._projects for file in project.selected]
        if not checked:
            return _Earlier([], {}, [], (), [])
        with snapshot_of(self._revision.top, commit, checked) as snapshot:
            past = Past(self._projects, snapshot, self._torch_version)
            report = past.checked(self._check)
            statements = cache(lambda path: Statements(past.projects[0], absolute(path)))
            findings = [
                Located(f, snapshot.now(absolute(f.path)), statements(f.path).at(f.cell, f.line))
                for f in report.findings
            ]
            at = f"at {self._revision.name}"
            notices = [*snapshot.notices]
            if past.refusal:
                notices.append(f"the present settings stand in for those {at}: {past.refusal}")
            if report.failures:
                notices.append(f"an internal error {at} may make old findings count as new")
            return _Earlier(
                findings,
                {one.home: statements(one.finding.path).counts[one.home[1:]] for one in findings},
                [(snapshot.now(absolute(one.path)), _reason(one)) for one in report.unchecked],
                report.torch if report.files else (),
                notices,
            )

    def _marked_worse(self, finding: Finding, was: Finding) -> Finding:
        """The message is the one text that every format shows."""
        if was.severity != finding.severity:
            state = f"it is a {was.severity}"
        elif was.effect != finding.effect:
            state = f"its effect is `{was.effect}`"
        else:
            state = f"it is {was.certainty}"
        words = f"(worse than at {self._revision.name}, where {state})"
        return replace(finding, message=f"{finding.message} {words}")

    def _with_only_new_unchecked(self, report: Report) -> Report:
        """The old ones must not fail the run, but the reader is still told of them."""
        new = list(report.unchecked)
        for commit in self._revision.commits:
            if new:
                unmatched = _unmatched(report.unchecked, self._earlier(commit).unchecked)
                new = [one for one in new if one in unmatched]
        old = [one for one in report.unchecked if one not in new]
        reasons = {one.reason for one in old}
        told = (
            f"not checked, as at {self._revision.name}: "
            f"{one.path}:{f'cell {one.cell}:' if one.cell else ''}{one.line}: {one.reason}"
            for one in old
        )
        notices = (notice for notice in report.notices if notice not in reasons)
        return replace(report, unchecked=tuple(new), notices=(*told, *notices))


def _outside_the_baseline(report: Report, old: set[int]) -> Iterator[int]:
    """A baseline cannot tell copies apart, so it may have hidden the new one and shown the old."""

    def entry(finding: Finding) -> tuple[str, ...]:
        return finding.path, finding.code, finding.fingerprint, finding.severity

    new_copies = defaultdict(list)
    for index, finding in enumerate(report._accepted, start=len(report.findings)):
        if index not in old:
            new_copies[entry(finding)].append(index)
    for index, finding in enumerate(report.findings):
        twins = new_copies[entry(finding)]
        yield twins.pop() if twins and index in old else index


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(absolute(path)))


def _reason(item: Unchecked) -> str:
    return item.reason.replace(item.path, "")


def _unmatched(present: Iterable[Unchecked], earlier: list[tuple[Path, str]]) -> list[Unchecked]:
    """Items are paired by their reason, those in the same file first."""
    in_place, elsewhere = Counter(earlier), []
    for one in present:
        key = _real(one.path), _reason(one)
        in_place[key] -= 1
        elsewhere += [one] * (in_place[key] < 0)
    spare = Counter(reason for _, reason in in_place.elements())
    unmatched = []
    for one in elsewhere:
        spare[_reason(one)] -= 1
        unmatched += [one] * (spare[_reason(one)] < 0)
    return unmatched
