"""Calls that have settled: another walk with like arguments showed nothing new.

Nested loops and their callers reach one call dozens of times, and no summary fits, since each
round has objects of its own. As a loop ends after a round that changes nothing, so do these walks.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.conditions import doubts_at
from dynamolint.analysis.domain.frames import Doubt, Frame
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.likeness import kind_of, likeness, timeless_result
from dynamolint.analysis.domain.run import DEFINITIONS
from dynamolint.analysis.domain.values import (
    BEFORE_ALL,
    Arguments,
    Function,
    Instance,
    Mutable,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import cuts, functions


@dataclass(slots=True)
class _Walks:
    """Those of one function, for like arguments."""

    results: list[Value] = field(default_factory=list)
    changed: set[Mutable] = field(default_factory=set)
    """The arguments that the last one changed. Others that are only like them are yet to be."""
    settled_under: tuple[int, int] | None = None
    """The doubts on the way to one that showed nothing new. A surer way is walked again."""


def unless_settled(
    frame: Frame,
    node: cst.CSTNode,
    function: Function,
    arguments: Arguments,
    walk: Callable[[], Value],
) -> Value:
    """Return what `walk` gives for a call, or else what the earlier walks of its kind gave."""
    run, state = frame.run, frame.run.calls
    is_shared = run.is_assuming and cuts.is_inherited(frame, function)
    if (id(function.node), is_shared) not in state.long_functions:
        left, result = run.budget.left, walk()
        least = policy.SHARED_STATEMENTS if is_shared else policy.SETTLING_STATEMENTS
        if left - run.budget.left > least:
            state.long_functions.add((id(function.node), is_shared))
        return result
    captured = functions.captured_by(function) if function.closure else {}
    given = (*arguments.values(), *captured.values())
    describe = kind_of if is_shared and frame.entry else likeness
    place = frame.entry if run.is_assuming else _setting(frame, node)
    key = (describe(function), place, *arguments.keywords, *map(describe, given))
    walks: _Walks = state.settling.get(key) or state.settling.setdefault(key, _Walks())
    doubt = (0, 0) if run.is_assuming else _count_doubts(frame, node)
    objects = {
        one
        for value in given
        for one in value.options
        if isinstance(one, Mutable) and (describe is likeness or _is_building(one))
    }
    if walks.settled_under and walks.settled_under <= doubt and walks.changed <= objects:
        # Its reports are not made again, which a replay under a surer route would need.
        run.footprint.lose_track(run.footprint.began if run.is_assuming else BEFORE_ALL)
        return join_all(walks.results)
    news, result = state.news, walk()
    if _can_stand_for_others(frame, result, is_shared=is_shared):
        walks.results.append(timeless_result(result))
        if state.news == news:
            written = (holder for holder, _ in run.footprint.writes)
            walks.changed = objects.intersection([*written, *run.footprint.changed])
            walks.settled_under = doubt
    return result


def _count_doubts(frame: Frame, node: cst.CSTNode) -> tuple[int, int]:
    doubts = [condition.block.doubt for condition in doubts_at(frame, node)]
    return doubts.count(Doubt.UNLIKELY), doubts.count(Doubt.CONDITIONAL)


def _is_building(value: Value) -> bool:
    return type(value) is Instance and value.is_building


def _setting(frame: Frame, node: cst.CSTNode) -> Hashable:
    run = frame.run
    return (
        id(node),
        run.mode.key(),
        run.calls.state.number(),
        run.calls.revisions[DEFINITIONS],
        run.timeline.loops[-1].site if run.timeline.loops else None,
        *[(name, switch.value.key(), switch.is_sure) for name, switch in run.switches.items()],
    )


def _can_stand_for_others(
    frame: Frame, result: Value | None, depth: int = policy.TUPLE_DEPTH, *, is_shared: bool
) -> bool:
    """Each call must give its own parts of a model. What a shared helper builds is no one's."""
    for one in result.options if result else ():
        if isinstance(one, Series | Table):
            held = (*(one.items if isinstance(one, Series) else one.entries.values()), one.rest)
            if depth and not all(
                _can_stand_for_others(frame, part, depth - 1, is_shared=is_shared) for part in held
            ):
                return False
        elif is_shared and isinstance(one, Instance):
            site = one.cls.definition
            is_own = site is not None and site.source is frame.run.compiling.assumed_source
            if is_own or ((one.is_unseen or one.known_base) and not frame.run.footprint.made(one)):
                return False
        elif cuts.is_part_of_model(one):
            return False
    return True
