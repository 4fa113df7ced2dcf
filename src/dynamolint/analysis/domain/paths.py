"""How the walk came to a point, and that in the words of a finding."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.domain.frames import Block, Entry, Frame
from dynamolint.analysis.domain.observations import SKIPS_FRAME, Hop
from dynamolint.analysis.domain.values import Function
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.syntax.sources import Site

_MAX_QUOTED = 60
_BLOCK_NAMES: dict[type, str] = {cst.For: "a loop", cst.While: "a loop", cst.Try: "a `try`"}


class Step(NamedTuple):
    """Where one frame was."""

    site: Site
    function: Function | None
    entry: Entry | None
    blocks: tuple[Block, ...]


Route = tuple[Step, ...]
"""The steps of all the frames on the way to a point, the outermost first."""


def route_to(frame: Frame, node: cst.CSTNode) -> Route:
    """Return the way by which the walk has come to a node."""
    step = Step(frame.site(node), frame.function, frame.entry, tuple(frame.blocks))
    if frame.caller is None or frame.call_node is None:
        return (step,)
    return (*route_to(frame.caller, frame.call_node), step)


def last_stretch(route: Route) -> Route:
    """Return the steps since the route last entered or left traced code."""
    start = len(route) - 1
    while start and route[start - 1].entry is route[-1].entry:
        start -= 1
    return route[start:]


def own_site(route: Route) -> Site | None:
    """Return the last place of the last stretch that is in the project's own code."""
    sites = (step.site for step in reversed(last_stretch(route)))
    return next((site for site in sites if not site.source.is_foreign), None)


def quoted(site: Site) -> str:
    """Return the code of a node on one short line."""
    known = site.source.quotations
    if site.node not in known:
        lines = site.source.syntax.positions.text(site.node).splitlines()
        text = " ".join(" ".join(line.partition("  #")[0] for line in lines).split())
        text = f"case {text}" if isinstance(site.node, cst.MatchPattern) else text
        known[site.node] = text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 3] + "..."
    return known[site.node]


def frames_outward(frame: Frame, node: cst.CSTNode) -> Iterator[tuple[Frame, cst.CSTNode]]:
    """Yield each frame with the node that it is at, as far out as the compiled call."""
    yield frame, node
    while frame.caller and frame.call_node and frame.caller.entry is frame.entry:
        yield frame.caller, frame.call_node
        frame = frame.caller


def trace_of(
    route: Route, wrapper: Compiled | None, via: tuple[Site, str] | None
) -> tuple[Hop, ...]:
    """Return the steps that a finding shows, from the compile site on."""
    steps = [(wrapper.site, wrapper.label)] if wrapper else []
    last = route[-1]
    if last.entry is not None:
        steps = steps or [(last.entry.site, last.entry.label)]
        steps += [(s.site, s.function.name) for s in last_stretch(route) if s.function]
    elif last.function is not None and (not wrapper or wrapper.site != last.site):
        steps.append((last.site, last.function.name))
    return tuple(
        Hop(str(site.source.path), site.place.line, name.replace(".<lambda>", ".lambda"))
        for site, name in (*steps, *([via] if via else []))
        if not site.source.is_stand_in
    )


def cost_of_break(route: Route) -> tuple[str, ...]:
    """Return a note if a break at the end of a route sends a whole function back to eager."""
    for step in reversed(last_stretch(route) if route[-1].entry else ()):
        where = next(filter(None, (_BLOCK_NAMES.get(type(b.node)) for b in step.blocks)), None)
        if step.function is not None and where:
            return (f"{SKIPS_FRAME} {where} sends all of `{step.function.name}` back to eager",)
    return ()
