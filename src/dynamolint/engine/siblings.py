"""Faults that one project of a repository reaches in another."""

from collections.abc import Sequence
from pathlib import Path

from dynamolint.engine.survey import Survey
from dynamolint.project.project import Project


def hand_over(projects: Sequence[Project], surveys: Sequence[Survey]) -> None:
    """Move each such sighting to the project that holds the fault, if that file is being checked.

    Otherwise it stays at the last line of the project that reached it, as for third-party code.
    """
    pairs = list(zip(projects, surveys, strict=True))
    owners = {path: survey for project, survey in pairs for path in project.selected}
    moved = []
    for survey in surveys:
        kept = []
        for sighting in survey.sightings:
            place = sighting.in_sibling
            if place is None or sighting.assumed or Path(place.path) not in owners:
                kept.append(sighting)
            elif sighting.unless not in survey.facts:
                own = sighting._replace(place=place, in_sibling=None, unless=None, rewrite=None)
                moved.append((owners[Path(place.path)], own))
        survey.sightings = kept
    for owner, sighting in moved:
        owner.sightings.append(sighting)
