"""Walking the body of a called function, as far as the policy allows."""

from __future__ import annotations

from functools import partial

import libcst as cst

from dynamolint.analysis.domain.frames import Frame, Region
from dynamolint.analysis.domain.joins import join_all, usual_of, usually
from dynamolint.analysis.domain.summaries import summarised
from dynamolint.analysis.domain.values import (
    CACHED_BY,
    NONE,
    UNKNOWN,
    Arguments,
    Constant,
    Data,
    Function,
    Scope,
    Series,
    Value,
)
from dynamolint.analysis.interpreter import (
    calls,
    cuts,
    expressions,
    generators,
    parameters,
    settling,
    statements,
    type_hints,
)


def invoke(frame: Frame, node: cst.CSTNode, function: Function, arguments: Arguments) -> Value:
    """Return what a function with source gives, having walked it or replayed its summary."""
    run = frame.run
    if frame.entry is not None and not run.is_assuming:
        frame.entry.calls[frame.function, function] = None
    elif frame.entry is not None and (wrapped := cuts.stepped_over(frame, function)):
        with cuts.UnderWay(run, [(cuts.stepped_over, function)]):
            return calls.call(frame, node, wrapped, arguments)
    if cuts.is_too_deep(frame, node):
        return UNKNOWN
    marks = cuts.marks_of(function, arguments)
    if cuts.is_recursion(frame, marks):
        return UNKNOWN
    relevance, distance = None, 0
    if frame.entry is None:
        if cuts.repeats_a_script(frame, node, function, arguments):
            return UNKNOWN
        relevance = run.models.relevance(function, arguments)
        distance = 0 if relevance else cuts.distance_of(frame, function)
        if cuts.is_too_far(frame, node, function, arguments, distance):
            return cuts.unfollowed(frame, node, function, arguments)
    allowance = cuts.allowance_for(frame, node, function, distance)

    def walk() -> Value:
        if cuts.is_walked_too_often(frame, function, relevance):
            return cuts.unfollowed(frame, node, function, arguments)
        body = partial(_walk_body, frame, node, function, arguments, distance)
        if frame.entry is None:
            run.calls.entered.add((function.source.path, function.name))
            body = partial(cuts.charged, frame, function, body)
        with cuts.UnderWay(run, marks):
            if allowance is not None:
                return cuts.within(allowance, frame, node, function, arguments, body)
            if distance:
                return body()
            with run.budget.free_of_charge():
                return body()

    if function.name.endswith(".__init__"):
        return walk()  # the summary of the whole construction covers it
    setting = (distance, allowance, generators.demand_of_call(frame, node, function))
    unsettled = partial(settling.unless_settled, frame, node, function, arguments, walk)
    return summarised(frame, node, function, arguments, unsettled, setting)


def _joined_results(frame: Frame) -> Value:
    """A predicate that says yes only under an unlikely test usually says no."""
    result = join_all(frame.results)
    if not frame.unlikely_results:
        return result
    likely = [one for i, one in enumerate(frame.results) if i not in frame.unlikely_results]
    usual = usual_of(join_all(likely))
    return usually(result, usual) if type(usual) is Constant else result


def _walk_body(
    caller: Frame, node: cst.CSTNode, function: Function, arguments: Arguments, distance: int
) -> Value:
    run = caller.run
    mode, loop_depth, switches = run.mode, run.timeline.loop_depth, run.switches
    if function.is_cached and mode.entry is not None:
        run.mode = mode._replace(
            regions=(*mode.regions, Region("cache", run.timeline.tick(), function))
        )
    scope = Scope(run.timeline.tick(), parent=function.closure, name=function.name)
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
        run.mode, run.timeline.loop_depth = mode, loop_depth
        frame.blocks.clear()
    if frame.facts.is_generator:
        during = frame.yield_switches or {}
        held = {name: switch for name, switch in during.items() if switches.get(name) is not switch}
        run.switches = switches
        yielded = join_all(frame.yields)
        return Series(run.timeline.tick(), "list", [], yielded, held, is_generator=True)
    result = _joined_results(frame)
    if result is NONE and frame.facts.is_stub:
        result = UNKNOWN
    result = type_hints.refined(frame, result, function.node.returns)
    is_cached = function.is_cached and frame.entry is not None
    return CACHED_BY.on(result, function) if is_cached and isinstance(result, Data) else result
