"""Applying fixes in memory, pass by pass, and writing the result."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dynamolint.engine.report import Report
from dynamolint.engine.trials import Offer, Trials, content_of, edited_by, without_overlaps
from dynamolint.project.project import Project, absolute, shown_path
from dynamolint.project.writing import write_atomically

MAX_PASSES = 8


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


def stamps_of(projects: Sequence[Project]) -> dict[Path, object]:
    """Return what shows, when it is time to write, that a file has changed since."""
    return {path: _stamp(path) for project in projects for path in project.selected}


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def plan_fixes(
    projects: Sequence[Project], check: Callable[[], Report], *, with_unsafe: bool
) -> Fixing:
    """Fix in memory, and check again for as long as that lets further fixes apply."""
    stamps = stamps_of(projects)
    fixing = Fixing(check(), stamps=stamps)
    for _ in range(MAX_PASSES):
        offers = without_overlaps(
            Offer(absolute(finding.path), finding.fix)
            for finding in fixing.report.findings
            if finding.fix is not None and (finding.fix.safe or with_unsafe)
        )
        if not offers:
            break
        accepted = Trials(projects, check).borne_out(offers)
        if not accepted:
            fixing.dropped, fixing.report = len(offers), _without(offers, fixing.report)
            break
        for path, file in edited_by(accepted, projects[0]).items():
            fixing.before.setdefault(path, content_of(path, projects[0]))
            fixing.after[path] = file.data or content_of(path, projects[0])
        fixing.count += len(accepted)
        for project in projects:
            project.buffers = {**project.buffers, **fixing.after}
        fixing.report = check()
    return fixing


def _without(offers: Sequence[Offer], report: Report) -> Report:
    findings = (
        replace(finding, fix=None) if (absolute(finding.path), finding.fix) in offers else finding
        for finding in report.findings
    )
    return replace(report, findings=tuple(findings))
