"""Walking the body of a called function, if that can show anything new."""

from __future__ import annotations

import sys
from collections.abc import Hashable

import libcst as cst

from dynamolint.analysis import gaps, policy
from dynamolint.analysis.interpreter import (
    calls,
    expressions,
    functions,
    generators,
    memos,
    parameters,
    statements,
    type_hints,
)
from dynamolint.analysis.joins import is_unknown, join_all
from dynamolint.analysis.kinds import is_module
from dynamolint.analysis.state import BEFORE_ALL, Frame, OutOfBudgetError, Region, Run, Scope
from dynamolint.analysis.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Compiled,
    Function,
    Series,
    Switcher,
    Transform,
    Value,
)


def invoke(frame: Frame, node: cst.CSTNode, function: Function, arguments: Arguments) -> Value:
    run = frame.run
    rough = None
    wanted = generators.demand_of_call(frame, node, function)
    if frame.entry is not None and not run.is_assuming:
        frame.entry.calls[frame.function, function] = None
    if function.source is run.assumed_source:
        run.oldest_called = BEFORE_ALL
    elif frame.entry is not None and wanted is None and _is_well_known(run, function):
        rough = memos.rough_key(run, function, arguments)
        if rough in run.memo:
            return run.memo[rough]
    captured = list(functions.captured_by(function).values()) if function.closure else []
    if run.is_assuming and (wrapped := _wrapped_by(run, function, captured)):
        return calls.call(frame, node, wrapped, arguments)
    key = (memos.exact_key(run, function, arguments, captured), wanted)
    if key in run.memo:
        run.oldest_called = BEFORE_ALL if function in run.dispatchers else run.oldest_called
        return run.memo[key]
    if run.depth > policy.CALL_DEPTH:
        run.is_incomplete |= frame.entry is None or frame.entry.wrapper is None
        gaps.note(frame, node, "depth")
        return UNKNOWN
    if _is_recursion(run, function, arguments):
        return UNKNOWN
    distance = 0
    if frame.entry is None:
        distance = 0 if _concerns_compiling(function, arguments) else frame.distance + 1
        if _is_too_far(frame, node, function, distance):
            calls.escape(frame, arguments.values())
            return promised_result(frame, function)
        run.entered.add((function.source.path, function.name))
    return _walk_and_remember(frame, node, function, arguments, distance, (key, rough))


def _is_well_known(run: Run, function: Function) -> bool:
    """Whether calls that differ only in which objects they are given may share one walk."""
    walks = run.traced_walks[id(function.node)]
    if function.name.endswith(".__init__"):
        return False
    return walks > policy.TRACED_WALKS or (run.is_assuming and function not in run.dispatchers)


def _wrapped_by(run: Run, function: Function, captured: list[Value]) -> Value | None:
    """Step over a decorator's wrapper once it has been walked for a few of its many users."""
    signature = function.node.params
    if signature.star_kwarg is None or not isinstance(signature.star_arg, cst.Param):
        return None
    inner = [value for value in captured if isinstance(value, Function | Switcher)]
    if len(inner) != 1 or function.source is run.assumed_source or run.mode.entry is None:
        return None
    run.wrapper_walks[id(function.node)] += 1
    return inner[0] if run.wrapper_walks[id(function.node)] > policy.WRAPPER_WALKS else None


def _activation(function: Function, arguments: Arguments) -> Hashable:
    return (function, arguments.positional[0].key() if arguments.positional else None)


def _is_recursion(run: Run, function: Function, arguments: Arguments) -> bool:
    return run.active[id(function.node)] > policy.RECURSION or run.active[
        _activation(function, arguments)
    ] > (function.owner is None)


def _concerns_compiling(function: Function, arguments: Arguments) -> bool:
    given = [option for value in arguments.values() for option in value.options]
    if function.name.endswith(("__init__", ".forward")) and given and is_module(given[0]):
        return True
    return any(isinstance(option, Compiled | Transform) for option in given) or (
        function.source.syntax.may_compile(function.node)
    )


def _is_too_far(frame: Frame, node: cst.CSTNode, function: Function, distance: int) -> bool:
    """Eager code is followed only a few calls away from where modules and wrappers are handled."""
    run, body = frame.run, id(function.node)
    run.eager_calls[body] += 1
    is_building = not distance and not function.name.endswith(".forward")
    return (
        distance > policy.EAGER_DISTANCE
        or body in run.digressions
        or run.eager_calls[body] > policy.EAGER_WALKS * (10 if is_building else 1)
        # Deep in an unseen constructor, a call without a result checks or initialises weights.
        or (run.is_backdated and distance > 1 and node is frame.discarded)
    )


def promised_result(frame: Frame, function: Value) -> Value:
    """Return what the annotation of a function that is not walked says of its result."""
    if isinstance(function, Function) and isinstance(function.node, cst.FunctionDef):
        inside = Frame(frame.run, function.module, function.source, Scope())
        return type_hints.refined(inside, UNKNOWN, function.node.returns)
    return UNKNOWN


def _walk_and_remember(
    frame: Frame,
    node: cst.CSTNode,
    function: Function,
    arguments: Arguments,
    distance: int,
    keys: tuple[Hashable, Hashable],
) -> Value:
    run, marks = frame.run, (_activation(function, arguments), id(function.node))
    began, oldest_changed, oldest_called = run.clock, run.oldest_changed, run.oldest_called
    run.oldest_changed = run.oldest_called = sys.maxsize
    for mark in marks:
        run.active[mark] += 1
    run.depth += 1
    try:
        result = _walk_within_means(frame, node, function, arguments, distance)
        is_pure, is_dispatcher = run.oldest_changed > began, run.oldest_called <= began
    finally:
        for mark in marks:
            run.active[mark] -= 1
        run.depth -= 1
        run.oldest_changed = min(run.oldest_changed, oldest_changed)
        run.oldest_called = min(run.oldest_called, oldest_called)
    key, rough = keys
    if frame.entry is not None:
        run.memo[key] = result
        run.traced_walks[id(function.node)] += not run.is_assuming
    elif is_pure and memos.is_settled(result):
        run.memo[key] = UNKNOWN if is_unknown(result) else result
    if is_dispatcher and run.is_assuming:
        run.dispatchers.add(function)
    elif rough is not None and memos.is_reusable_elsewhere(result):
        run.memo[rough] = result
    return result


def _walk_within_means(
    caller: Frame, node: cst.CSTNode, function: Function, arguments: Arguments, distance: int
) -> Value:
    """Give up on a long eager call that builds no module: it is validation or documentation."""
    run = caller.run
    if distance != (1 if run.is_backdated else 2):
        if distance or run.stop_at == 0:
            return _walk_body(caller, node, function, arguments, distance)
        with run.unhurried():
            return _walk_body(caller, node, function, arguments, distance)
    outer = run.stop_at
    allowance = policy.STATEMENTS_AT_IMPORT if run.is_backdated else policy.DISTANT_STATEMENTS
    if run.is_assuming and node is caller.discarded and function.source is not run.assumed_source:
        allowance = policy.INHERITED_STATEMENTS
    run.stop_at = max(run.budget - allowance, 0)
    try:
        return _walk_body(caller, node, function, arguments, distance)
    except OutOfBudgetError:
        if run.budget < 0:
            raise
        run.digressions.add(id(function.node))
        return promised_result(caller, function)
    finally:
        run.stop_at = outer


def _walk_body(
    caller: Frame, node: cst.CSTNode, function: Function, arguments: Arguments, distance: int
) -> Value:
    run = caller.run
    mode, loop_depth, switches = run.mode, run.loop_depth, run.switches
    if function.is_cached and mode.entry is not None:
        run.mode = mode._replace(regions=(*mode.regions, Region("cache", run.tick(), function)))
    scope = Scope(parent=function.closure, name=function.name, born=run.tick())
    frame = Frame(run, function.module, function.source, scope, caller, node)
    frame.function, frame.distance = function, distance
    frame.facts = function.source.syntax.function(function.node)
    try:
        parameters.bind(frame, arguments)
        if isinstance(function.node, cst.Lambda):
            return expressions.evaluate(frame, function.node.body)
        wanted = generators.demand_of_call(caller, node, function)
        if generators.start(frame, wanted) and statements.run_suite(frame, function.node.body):
            frame.results.append(NONE)
    finally:
        run.mode, run.loop_depth = mode, loop_depth
    if frame.facts.is_generator:
        during = frame.yield_switches or {}
        held = {name: switch for name, switch in during.items() if switches.get(name) is not switch}
        run.switches = switches
        return Series(run.tick(), "list", [], join_all(frame.yields), held)
    result = join_all(frame.results)
    if result is NONE and frame.facts.is_stub:
        result = UNKNOWN
    return type_hints.refined(frame, result, function.node.returns)
