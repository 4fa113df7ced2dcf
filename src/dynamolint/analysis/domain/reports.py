"""Sightings and gaps as a summary keeps them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from dynamolint.analysis.domain.conditions import is_plainer
from dynamolint.analysis.domain.paths import Route, own_site
from dynamolint.analysis.domain.run import Run


class Report(NamedTuple):
    """Something found, which a replayed call delivers again under its own route."""

    subject: Hashable
    deliver: Callable[[Route], None]
    route: Route

    @property
    def key(self) -> Hashable:
        """What is equal for reports of which only the one with the plainest route is kept."""
        return self.subject, own_site(self.route)

    def is_better_than(self, other: Report | None) -> bool:
        """Whether it is to be kept in place of another of the same key."""
        return other is None or is_plainer(self.route, other.route, None)


def make_report(
    run: Run, subject: Hashable, deliver: Callable[[Route], None], route: Route
) -> None:
    """Deliver a report, and keep it for the summaries of the calls under way."""
    deliver(route)
    run.footprint.keep(Report(subject, deliver, route))
