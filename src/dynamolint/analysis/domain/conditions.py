"""The conditions on the way to a finding, and which of two ways to it is the plainer."""

from __future__ import annotations

from typing import Any, NamedTuple

import libcst as cst

from dynamolint.analysis.domain.frames import Block, Doubt, Frame
from dynamolint.analysis.domain.paths import Route, last_stretch, quoted, route_to
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.syntax.sources import Site, Source


class Condition(NamedTuple):
    """One assumption that a route makes."""

    source: Source
    block: Block

    @property
    def text(self) -> str:
        """It in the words of the source."""
        node = self.block.node
        if self.block.choice:
            callee = quoted(Site(self.source, node.func)) if type(node) is cst.Call else ""
            return f"{f'`{callee}`' if callee else 'the callee'} is `{self.block.choice}`"
        if isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
            caught = f"`{quoted(Site(self.source, node.type))}`" if node.type else "an exception"
            return f"{caught} is raised"
        return f"`{quoted(Site(self.source, node))}`" + ("" if self.block.outcome else " is false")


def _conditions_on(steps: Route) -> list[Condition]:
    tests = ((step, block) for step in steps for block in step.blocks if block.outcome is not None)
    return [Condition(step.site.source, block) for step, block in tests]


class Switching(NamedTuple):
    """What the way to a compile site means for the findings that come of it."""

    switches: frozenset[str] = frozenset()
    """The tests that turn compiling on, which are no conditions."""
    choices: tuple[Condition, ...] = ()
    """The choices of which object is compiled."""
    requests: tuple[Condition, ...] = ()
    """Switches that are a parameter which the visible caller does not pass."""


def switching_at(frame: Frame, node: cst.CSTNode) -> Switching:
    """Return it for a compile site that is being walked."""
    found = _conditions_on(route_to(frame, node))
    requests = []
    outer: Frame | None = frame
    while outer is not None and outer.caller is not None and not outer.caller.is_caller_unseen:
        unpassed, source = outer.unpassed, outer.source
        tests = (b for b in outer.blocks if b.outcome is not None and not b.choice and unpassed)
        requests += [Condition(source, b) for b in tests if source.syntax.uses(b.node, unpassed)]
        outer = outer.caller
    switches = frozenset(one.text for one in found if not one.block.choice)
    return Switching(switches, tuple(one for one in found if one.block.choice), tuple(requests))


def doubts_at(frame: Frame, node: cst.CSTNode) -> tuple[Condition, ...]:
    """Return the conditions that may fail on the way to a point of eager code."""
    return tuple(one for one in _conditions_on(route_to(frame, node)) if one.block.doubt)


def conditions_of(route: Route, wrapper: Compiled | None) -> list[Condition]:
    """Return all the tests of traced code on a route, and those before it that may fail."""
    entry = route[-1].entry
    traced = last_stretch(route) if entry else ()
    before = () if entry and entry.is_guess else route[: len(route) - len(traced)]
    eager = [one for one in _conditions_on(before) if one.block.doubt]
    if wrapper is not None:
        switching = wrapper.switching
        eager = [
            one for one in eager if not switching.switches or one.text not in switching.switches
        ]
        eager += (*switching.choices, *(() if entry else switching.requests))
    return list(dict.fromkeys([*eager, *_conditions_on(traced)]))


def plainness(route: Route, wrapper: Compiled | None) -> tuple[Any, ...]:
    """Return what sorts the surest route first, then the shortest. No order of calls decides."""
    conditions = conditions_of(route, wrapper)
    doubts = [condition.block.doubt for condition in conditions]
    foreign = sum(one.source.is_foreign and bool(one.block.doubt) for one in conditions)
    counts = (doubts.count(Doubt.UNLIKELY), foreign, doubts.count(Doubt.CONDITIONAL), len(doubts))
    return (*counts, len(last_stretch(route)), [one.text for one in conditions])
