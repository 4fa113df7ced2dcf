"""Sightings and gaps as a summary keeps them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from dynamolint.analysis.domain.conditions import plainness
from dynamolint.analysis.domain.paths import Route, own_site
from dynamolint.analysis.domain.run import Run


class Report(NamedTuple):
    """Something found, which a replayed call delivers again under its own route."""

    subject: Hashable
    deliver: Callable[[Route], None]
    route: Route
    key: Hashable
    """Of reports with the same, only the one of the lowest rank is kept."""
    rank: tuple[Any, ...]


def make_report(
    run: Run, subject: Hashable, deliver: Callable[[Route], None], route: Route
) -> None:
    """Deliver a report, and keep it for the summaries of the calls under way."""
    deliver(route)
    if run.footprint.is_wanted:
        key = (subject, own_site(route))
        run.footprint.keep(Report(subject, deliver, route, key, plainness(route, None)))
