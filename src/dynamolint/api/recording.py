"""Keeping what a rule reports, by the plainest route that leads to it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dynamolint.analysis.domain.conditions import conditions_of, plainness
from dynamolint.analysis.domain.frames import Doubt, Frame
from dynamolint.analysis.domain.observations import Cause, Hop, Rewrite, Sighting
from dynamolint.analysis.domain.paths import Route, cost_of_break, own_site, quoted, trace_of
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import Value
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.syntax.sources import Site
from dynamolint.api.avoidance import avoidance_of


class Seen(NamedTuple):
    """A sighting, with what is needed until its root has been walked."""

    sighting: Sighting
    rank: tuple[Any, ...]
    unless: Callable[[], bool] | None


@dataclass(eq=False)
class Recorder:
    """One rule's side of one root's walk."""

    name: str
    warns_on_old_releases: bool
    memory: dict[Any, Any] = field(default_factory=dict)
    marks: dict[Value, dict[Hashable, Any]] = field(default_factory=dict)
    seen: dict[Hashable, Seen] = field(default_factory=dict)

    def sightings(self) -> list[Sighting]:
        """Return those that still hold at the end of the walk."""
        return [one.sighting for one in self.seen.values() if not (one.unless and one.unless())]

    def mark(self, frame: Frame, value: Value, mark: tuple[Hashable, Any]) -> None:
        """Put a label and its content on an object, unless it has that label."""
        self.marks.setdefault(value, {}).setdefault(*mark)


@dataclass(eq=False)
class Claim:
    """What a rule reports, apart from the route, which differs for each call that is replayed."""

    run: Run
    recorder: Recorder
    site: Site
    sighting: Sighting
    wrapper: Compiled | None
    via: tuple[Site, str] | None
    has_notes: bool
    unless: Callable[[], bool] | None
    rewrite: Callable[[], Rewrite | None] | None

    @property
    def subject(self) -> Hashable:
        """What is equal for claims that differ at most in their wording."""
        about = self.sighting
        details = (about.witness, about.fullgraph, about.inductor, about.unless, about.ban)
        others = (about.no_recompiling, about.is_suppressed, about.exceeds_limit, about.row)
        compiled = self.wrapper and (self.wrapper if about.unless else self.wrapper.site)
        return (self.recorder, self.site, compiled, *details, *others)

    def deliver(self, route: Route) -> None:
        """Record it under a route, at the last of the project's own lines."""
        site, in_sibling = self.site, None
        if site.source.is_foreign:
            in_sibling = site.place if self.run.sources.is_of_sibling(site.source.path) else None
            site = own_site(route) or (self.wrapper.site if self.wrapper else site)
        key = (self.subject, site)
        known, rank = self.recorder.seen.get(key), plainness(route, self.wrapper)
        if site.source.is_foreign or (known and known.rank <= rank):
            return
        self.run.calls.news += not known or rank[:3] < known.rank[:3]
        if self.rewrite is not None:
            rewrite = known.sighting.rewrite if known else self.rewrite()
            self.sighting, self.rewrite = self.sighting._replace(rewrite=rewrite), None
        conditions = conditions_of(route, self.wrapper)
        doubt = max((one.block.doubt for one in conditions), default=Doubt.CERTAIN)
        sighting = self.sighting._replace(
            certainty="assumed" if self.sighting.assumed else doubt.name.lower(),
            conditions=tuple(dict.fromkeys(one.text for one in conditions)),
            has_foreign_condition=any(
                one.source.is_foreign and one.block.doubt for one in conditions
            ),
            place=site.place,
            trace=trace_of(route, self.wrapper, self.via),
            notes=cost_of_break(route) if self.has_notes or site is not self.site else (),
            in_sibling=in_sibling,
            rewrite=known.sighting.rewrite if known else self.sighting.rewrite,
        )
        if site is not self.site:
            sighting = self._with_cause(sighting, route)
        self.recorder.seen[key] = Seen(sighting, rank, self.unless)

    def _with_cause(self, sighting: Sighting, route: Route) -> Sighting:
        """Name the library's statement, and end the trace there."""
        source, trace = self.site.source, sighting.trace
        inside = self.run.sources.project.library_path(source.path)
        if inside is None:
            return sighting
        path, line = self.site.place[:2]
        if not trace or not route[-1].site.source.is_foreign or not route[-1].function:
            trace += (Hop(path, line, f"`{quoted(self.site)}`"),)
        is_traced = route[-1].entry is not None
        cause = Cause(path, line, inside.as_posix(), is_traced, avoidance_of(route))
        return sighting._replace(cause=cause, trace=trace)
