"""Loops and comprehensions. A short known series is unrolled, and the rest are walked twice."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Block, Frame
from dynamolint.analysis.domain.joins import constant_of, join_all, options_of, widened
from dynamolint.analysis.domain.sizes import DISTINCT, met_again
from dynamolint.analysis.domain.values import (
    COUNTER,
    UNKNOWN,
    Constant,
    Instance,
    Loop,
    Modelled,
    Scalar,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import (
    assignments,
    conditions,
    containers,
    exactness,
    expressions,
    generators,
    parts,
    statements,
)

_Walked = Literal["unrolled", "finished", "broken", "repeated", "left"]
"""An unrolled loop is `finished` if it surely met no `break`, and `broken` if it surely did."""

MANY_ROUNDS = 5
"""From this many different values on, compiling once for each counts as a fault."""


def run_for(frame: Frame, node: cst.For) -> bool:
    """Run a `for` statement."""
    body = partial(statements.run_suite, frame, node.body)
    walked = _iterate(frame, node, node.target, node.iter, body)
    if walked == "finished" and node.orelse is not None:
        return statements.run_suite(frame, node.orelse.body)
    return walked == "broken" or (walked != "left" and _run_else(frame, node))


def run_while(frame: Frame, node: cst.While) -> bool:
    """Run a `while` statement."""

    def one_round(loop: Loop | None) -> bool:
        is_entered = conditions.decide(frame, node.test, node) is not False
        return is_entered and statements.run_suite(frame, node.body)

    _repeat(frame, node, one_round, is_long=True)
    return _run_else(frame, node)


def _run_else(frame: Frame, node: cst.For | cst.While) -> bool:
    if node.orelse is not None:
        run_else, depth = partial(statements.run_suite, frame, node.orelse.body), len(frame.blocks)
        statements.run_alternatives(frame, [run_else, lambda: True])
        del frame.blocks[depth:]
    return True


def _iterate(
    frame: Frame,
    node: cst.CSTNode,
    target: cst.BaseExpression,
    iterable: cst.BaseExpression,
    body: Callable[[], bool],
) -> _Walked:
    """Walk `body` for the items of `iterable`. It is `left` if a round always ends the function."""
    series = containers.iterate(frame, iterable, expressions.evaluate(frame, iterable))

    def one_round(item: Value) -> bool:
        assignments.assign(frame, target, item)
        return body()

    if _is_unrolled(frame, series):
        return _unroll(frame, node, [partial(one_round, item) for item in series.items])
    element = containers.element(series)
    if frame.entry is None and (items := parts.told_apart(frame, node, element)):
        for item in items:
            _repeat(frame, node, partial(_ignoring_loop, one_round, item), is_long=False)
        return "repeated"
    length = len(series.items) if series.rest is None else series.length
    is_long = length is None or length >= MANY_ROUNDS
    # Where the length is unknown, only a count is sure to differ in each round.
    is_known = series.rest is None or series.kind == "iterator"

    def typical_round(loop: Loop | None) -> bool:
        item = _varying(element, loop, series) if loop and is_known else element
        return one_round(met_again(item, loop) if loop else item)

    can_finish = _repeat(frame, node, typical_round, is_long=is_long)
    return "repeated" if can_finish or not length else "left"


def _unroll(frame: Frame, node: cst.CSTNode, rounds: list[Callable[[], bool]]) -> _Walked:
    outer, frame.breaks = frame.breaks, []
    walked: _Walked = "finished" if exactness.is_trusted(frame) else "unrolled"
    for one_round in rounds:
        if not _walk_round(frame, node, one_round):
            walked = "broken" if frame.breaks else "left"
            break
        if frame.breaks:
            # Its block is the loop itself only if no open test stands in between.
            walked = "broken" if frame.breaks[-1][1] is node else "unrolled"
            if walked == "broken":
                break
    outcomes = [frame.scope.variables, *(variables for variables, _ in frame.breaks)]
    frame.scope.variables, frame.breaks = statements.joined_variables(outcomes), outer
    return walked


def _ignoring_loop(one_round: Callable[[Value], bool], item: Value, loop: Loop | None) -> bool:
    return one_round(item)


def _is_unrolled(frame: Frame, series: Series) -> bool:
    if series.rest is not None:
        return False
    run, count = frame.run, len(series.items)
    if exactness.is_trusted(frame) and all(map(_is_setting, series.items)):
        return count <= policy.ITEMS and _depth(frame) < policy.LOOPS_WALKED_TWICE
    if exactness.is_trusted(frame):
        return count <= 2 or (
            count <= policy.UNROLLED and _depth(frame) < policy.LOOPS_WALKED_TWICE
        )
    is_constructor = frame.function is not None and frame.function.name.endswith(".__init__")
    if frame.entry is None and not (run.timeline.is_earlier or run.is_assuming or is_constructor):
        is_plain = all(isinstance(item, Constant | Series) for item in series.items)
        if is_plain and count >= MANY_ROUNDS:
            return False
    return count <= 2 or (count <= policy.UNROLLED and _depth(frame) < policy.LOOPS_UNROLLED)


def _is_setting(item: Value) -> bool:
    """Whether a round for this item is likely to be short, and to handle one name."""
    if type(item) is Series and item.kind == "tuple":
        return any(map(_is_setting, item.items[:2]))
    is_description = type(item) is Instance and item.cls.definition is None and not item.known_base
    return is_description or isinstance(constant_of(item), str)


def _limited_depth(frame: Frame, limit: int) -> int:
    return min(frame.run.timeline.loop_depth, limit)


def _depth(frame: Frame) -> int:
    """Return the number of loops around this point, as far as it matters to a limit."""
    frame.run.footprint.probes[_limited_depth, policy.LOOPS_WALKED_TWICE] = None
    return frame.run.timeline.loop_depth


def _varying(value: Value, loop: Loop, source: Series | None = None) -> Value:
    """Return a value as it differs from round to round, in which it is an item of `source`."""
    if isinstance(value, Series) and value.kind == "tuple" and value.rest is None:
        columns = (source and _column(source, place) for place in range(len(value.items)))
        pairs = zip(value.items, columns, strict=True)
        return replace(value, items=[_varying(item, loop, column) for item, column in pairs])
    wide = join_all(map(widened, value.options))
    if isinstance(value, Constant) or not isinstance(wide, Scalar) or wide.kind == "bool":
        return value
    return DISTINCT.on(replace(wide, varies=loop), _distinct(source) if source else None)


def _column(rows: Series, place: int) -> Series:
    def cell(row: Value) -> Value:
        return containers.item_at(row, place) if type(row) is Series else UNKNOWN

    return replace(rows, items=list(map(cell, rows.items)), rest=rows.rest and cell(rows.rest))


def _distinct(series: Series) -> int | None:
    """Return how many different items there are, if they are constants or a count."""
    if series.rest is not None:
        return series.length if series.rest is COUNTER else None
    are_known = all(type(item) is Constant for item in series.items)
    return len({item.key() for item in series.items}) if are_known else None


def _walk_round(frame: Frame, node: cst.CSTNode, one_round: Callable[[], bool]) -> bool:
    outer_jumps, frame.jumps = frame.jumps, []
    depth = len(frame.blocks)
    frame.blocks.append(Block(node))
    frame.run.timeline.loop_depth += 1
    try:
        outcomes = [frame.scope.variables] if one_round() else []
    finally:
        frame.run.timeline.loop_depth -= 1
    del frame.blocks[depth:]
    outcomes, frame.jumps = outcomes + frame.jumps, outer_jumps
    if outcomes:
        frame.scope.variables = statements.joined_variables(outcomes)
    return bool(outcomes)


def _repeat(
    frame: Frame, node: cst.CSTNode, one_round: Callable[[Loop | None], bool], *, is_long: bool
) -> bool:
    """Walk typical rounds, and return whether one can end without leaving the function."""
    can_finish = False
    run = frame.run
    is_watched = is_long and frame.entry is None and not run.is_assuming
    loop = Loop(frame.site(node), run.timeline.tick(), scope=frame.scope) if is_watched else None
    outer_loops, outer_breaks, frame.breaks = run.timeline.loops, frame.breaks, []
    run.timeline.loops = [*outer_loops, loop] if loop else outer_loops
    try:
        for _ in range(2 if _depth(frame) < policy.LOOPS_WALKED_TWICE else 1):
            before, entered = dict(frame.scope.variables), run.compiling.invocations
            with run.timeline.perhaps():
                if loop is not None:
                    loop.round_began = run.timeline.branch_began
                can_finish |= _walk_round(frame, node, partial(one_round, loop))
            if not can_finish:
                frame.scope.variables = before
                break
            # A second round shows what follows a compiled call, and what a changed value decides.
            if not _carry_over(frame, before, loop) and run.compiling.invocations == entered:
                break
    finally:
        run.timeline.loops, frame.breaks = outer_loops, outer_breaks
        if loop is not None:
            loop.is_running = False
    return can_finish


def _carry_over(frame: Frame, before: dict[str, Value], loop: Loop | None) -> bool:
    """Join the variables with those before the round. Return whether one changed its kind."""
    after = frame.scope.variables
    has_changed = False
    for name, old in before.items():
        new = after.get(name, old)
        if new is not old:
            both = after[name] = join_all([old, new])
            has_changed |= not {*map(type, both.options)} <= {*map(type, old.options)}
            if loop and name in loop.counters and isinstance(both, Scalar):
                has_changed |= isinstance(old, Constant)
                after[name] = _varying(both, loop) if both.origin == "python" else both
    return has_changed


def comprehension(frame: Frame, node: cst.BaseSimpleComp | cst.DictComp) -> Value:
    """Evaluate a comprehension or a generator expression."""
    written = [node.key, node.value] if isinstance(node, cst.DictComp) else [node.elt]
    made: list[list[Value]] = []
    is_exact = True

    def run_clause(clause: cst.CompFor | None) -> bool:
        nonlocal is_exact
        if clause is None:
            made.append([expressions.evaluate(frame, part) for part in written])
        elif (
            _iterate(frame, node, clause.target, clause.iter, partial(filter_on, clause))
            == "repeated"
        ):
            is_exact = False
        return True

    def filter_on(clause: cst.CompFor) -> bool:
        nonlocal is_exact
        for condition in clause.ifs:
            verdict = conditions.decide(frame, condition.test)
            if verdict is False:
                return True
            is_exact &= verdict is True
            frame.scope.variables.update(conditions.narrowed(frame, condition.test, True))
        return run_clause(clause.inner_for_in)

    if type(node) is cst.GeneratorExp and generators.demand(frame, node) == 0:
        containers.iterate(frame, node.for_in.iter, expressions.evaluate(frame, node.for_in.iter))
        return frame.list_of(rest=UNKNOWN)
    shadowed = dict(frame.scope.variables)
    run_clause(node.for_in)
    frame.scope.variables.update(shadowed)
    values = [row[-1] for row in made]
    if isinstance(node, cst.DictComp):
        name = join_all(row[0] for row in made)
        if isinstance(name, Modelled) and (known := frame.run.models.dict_under(frame, node, name)):
            return known
        keys = [key.value for row in made for key in options_of(row[0], Constant)]
        if is_exact and len(keys) == len(values):
            return Table(
                frame.run.timeline.tick(), dict(zip(keys, values, strict=True)), is_exact=True
            )
        if not made and exactness.is_trusted(frame):
            return Table(frame.run.timeline.tick(), {}, is_exact=True)
        return Table(frame.run.timeline.tick(), {}, join_all(values))
    series = frame.list_of(*values) if is_exact else frame.list_of(rest=join_all(values))
    series.kind = "set" if isinstance(node, cst.SetComp) else "list"
    series.is_generator = isinstance(node, cst.GeneratorExp)
    return series
