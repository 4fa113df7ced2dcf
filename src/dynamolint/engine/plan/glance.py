"""The verdicts of a plan without its steps. They take no walk beyond that of a check."""

from collections import defaultdict
from copy import copy
from pathlib import Path
from typing import NamedTuple

from dynamolint.engine.checking import ProjectCheck
from dynamolint.engine.placing import Placer
from dynamolint.engine.plan.standings import standings_in
from dynamolint.engine.plan.verdicts import counting, verdict_at
from dynamolint.engine.report import Step
from dynamolint.engine.survey import Survey
from dynamolint.engine.trials import showing_everything
from dynamolint.project.project import Project, absolute, shown_path


class SiteVerdict(NamedTuple):
    cell: int | None
    line: int
    verdict: str
    findings: int
    """How many bear on the verdict."""
    unchecked: int


def verdicts_in_selected(project: Project, survey: Survey) -> dict[Path, list[SiteVerdict]]:
    """Return those of each selected file. As in a plan, every rule and file counts."""
    modules, project = project.selected_modules(), copy(project)
    if not any(Path(visit.place.path) in modules for visit in survey.visits):
        return {}
    with showing_everything([project], project.buffers):
        check = ProjectCheck(project)
        standings = standings_in(modules, check, survey)
    releases, placer = [*map(str, check.target.releases)], Placer(project)
    verdicts = defaultdict(list)
    for site, standing in sorted(standings.items()):
        place = placer.in_cell(Step(path=shown_path(site.path), line=site.line, name=""))
        counts = len(counting(standing.findings, releases)), len(standing.unchecked)
        verdicts[absolute(place.path)].append(
            SiteVerdict(place.cell, place.line, verdict_at(standing, releases), *counts)
        )
    return dict(verdicts)
