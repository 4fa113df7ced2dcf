"""What changes for a program between two torch releases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from dynamolint.engine.catalog import UNREADABLE, UNUSED_SUPPRESSION
from dynamolint.engine.checking import ProjectCheck, report_of, surveys_of
from dynamolint.engine.grading import gravity
from dynamolint.engine.report import Finding, Report, Unchecked, finding_as_json
from dynamolint.engine.survey import Progress
from dynamolint.project.errors import UsageError
from dynamolint.project.limits import collector_paused
from dynamolint.project.project import Project


class Change(NamedTuple):
    before: Finding
    after: Finding

    @property
    def is_worse(self) -> bool:
        return gravity(self.after) > gravity(self.before)


@dataclass(frozen=True, kw_only=True)
class Upgrade:
    start: str
    end: str
    new: tuple[Finding, ...]
    gone: tuple[Finding, ...]
    changed: tuple[Change, ...]
    """Those with another effect or severity."""
    unchanged: int
    harms: Report
    """Its findings are those that are new or worse, and it has what neither check could see."""

    def to_json(self) -> dict[str, Any]:
        """Return what `--format json` prints."""
        return {
            "version": 1,
            "from": self.start,
            "to": self.end,
            "new": list(map(finding_as_json, self.new)),
            "gone": list(map(finding_as_json, self.gone)),
            "changed": [finding_as_json(change.after) for change in self.changed],
        }


@collector_paused()
def compare_releases(
    projects: Sequence[Project], start: str, end: str, progress: Progress | None = None
) -> Upgrade:
    """Check the projects for both releases, each written as for `--torch-version`."""
    projects = [project for project in projects if project.selected] or projects[:1]
    before, after = _checks(projects, start), _checks(projects, end)
    surveys = later_surveys = surveys_of(before, progress)
    # Only in an environment can code ask for the release, and so take another way.
    if any(project.environment for project in projects) and before[0].target != after[0].target:
        for check in after:
            check.project.uses_cache = False  # it holds one target, and `start` is the usual one
        later_surveys = surveys_of(after, progress)
    return _compared(report_of(before, surveys), report_of(after, later_surveys))


def _checks(projects: Sequence[Project], version: str) -> list[ProjectCheck]:
    """A baseline accepts what a fault does today, and says nothing of another release."""
    settings = (replace(one.settings, torch_version=version, baseline=None) for one in projects)
    checks = [
        ProjectCheck(replace(project, settings=own))
        for project, own in zip(projects, settings, strict=True)
    ]
    if len({release for check in checks for release in check.target.releases}) != 1:
        raise UsageError(f"`{version}` stands for several releases; name one, such as `2.7`")
    return checks


def _by_identity(report: Report) -> dict[object, Finding]:
    return {
        (f.path, f.cell, f.line, f.column, f.end_line, f.end_column, f.code, f.fingerprint): f
        for f in report.findings
        if f.rule not in (UNREADABLE, UNUSED_SUPPRESSION)
    }


def _compared(before: Report, after: Report) -> Upgrade:
    (start,), (end,) = before.torch, after.torch
    old, now = _by_identity(before), _by_identity(after)
    kept = [Change(old[key], finding) for key, finding in now.items() if key in old]
    changed = tuple(
        Change(was, replace(finding, notes=(_as_it_was(was, start), *finding.notes)))
        for was, finding in kept
        if gravity(was) != gravity(finding)
    )
    new = tuple(finding for key, finding in now.items() if key not in old)
    unread = (
        Unchecked(path=f.path, line=f.line, cell=f.cell, reason=f.message, help=f.help)
        for f in after.findings
        if f.rule == UNREADABLE
    )
    same = [f"both are torch {end}: patch releases and builds are not told apart"] * (start == end)
    suppressed = max(before.hidden.suppressed, after.hidden.suppressed)
    return Upgrade(
        start=start,
        end=end,
        new=new,
        gone=tuple(finding for key, finding in old.items() if key not in now),
        changed=changed,
        unchanged=len(kept) - len(changed),
        harms=replace(
            after,
            findings=(*new, *(change.after for change in changed if change.is_worse)),
            hidden=replace(after.hidden, other_releases=0, suppressed=suppressed),
            unchecked=tuple(dict.fromkeys((*unread, *before.unchecked, *after.unchecked))),
            notices=tuple(dict.fromkeys((*same, *before.notices, *after.notices))),
            failures=tuple(dict.fromkeys((*before.failures, *after.failures))),
        ),
    )


def _as_it_was(finding: Finding, release: str) -> str:
    return f"on torch {release}: severity `{finding.severity}`, effect `{finding.effect}`"
