"""`dynamolint check --write-baseline`."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from dynamolint.engine import baseline
from dynamolint.engine.checking import ProjectCheck
from dynamolint.engine.report import Report
from dynamolint.engine.survey import Surveyor
from dynamolint.output.progress import ProgressBar
from dynamolint.output.terminal import counted, printable
from dynamolint.project.errors import UsageError
from dynamolint.project.limits import collector_paused
from dynamolint.project.project import Project, absolute, shown_path

_Checked = tuple[Report, baseline.Coverage]


@collector_paused()
def write_baselines(projects: Sequence[Project]) -> list[Report]:
    """Write each project's baseline, unless an analysis fails. Return the reports."""
    first = _baseline_of(projects[0])
    if first is None:
        raise UsageError("--write-baseline needs a file; name it with --baseline or `baseline`")
    checks = [
        (
            _baseline_of(project) or first,
            ProjectCheck(replace(project, settings=replace(project.settings, baseline=None))),
        )
        for project in projects
    ]
    by_file: dict[Path, list[_Checked]] = defaultdict(list)
    with closing(ProgressBar()) as progress:
        for path, check in [pair for pair in checks if pair[1].project.selected] or checks[:1]:
            survey = Surveyor(check.project).survey(check.project, progress)
            by_file[path].append((check.report(survey), check.coverage(survey)))
    reports = [report for checked in by_file.values() for report, _ in checked]
    if not any(report.failures for report in reports):
        for path, checked in by_file.items():
            _write(path, checked)
    return reports


def _baseline_of(project: Project) -> Path | None:
    name = project.settings.baseline
    return None if name is None else absolute(project.root / name)


def _write(path: Path, checked: Sequence[_Checked]) -> None:
    findings = [finding for report, _ in checked for finding in report.findings]
    notices = baseline.write(
        path, findings, lambda file, code: any(covers(file, code) for _, covers in checked)
    )
    for line in (f"{counted(len(findings), 'finding')} accepted in {shown_path(path)}", *notices):
        print(printable(line), file=sys.stderr)
