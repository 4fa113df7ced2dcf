"""Statements. Each returns whether the one after it can be reached."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import libcst as cst

from dynamolint.analysis.domain.frames import Block, Doubt, Frame
from dynamolint.analysis.domain.joins import join, options_of, usual_of, usually
from dynamolint.analysis.domain.kinds import defines
from dynamolint.analysis.domain.run import OutOfBudgetError
from dynamolint.analysis.domain.values import NONE, UNKNOWN, Series, Switches, Table, Value
from dynamolint.analysis.interpreter import (
    assignments,
    attempts,
    attributes,
    classes,
    conditions,
    containers,
    doubts,
    exactness,
    expressions,
    functions,
    generators,
    lazy_setup,
    loops,
    managers,
    modules,
    patterns,
)
from dynamolint.analysis.syntax.locating import may_fall_back
from dynamolint.project.trees import dotted_name, walk

Variables = dict[str, Value]
_Runner = Callable[[Frame, Any], bool]
_RUNNERS: dict[type, _Runner] = {}

# Tracing raises these itself, so their handlers are traced. Others wait for a failure.
_RAISED_IN_TRACING = frozenset({"KeyError", "AttributeError", "IndexError", "StopIteration"})


def run_suite(frame: Frame, suite: cst.BaseSuite | cst.Module | cst.SimpleStatementLine) -> bool:
    """Run statements in turn, until one does not go on."""
    if id(suite) not in frame.covered:
        frame.covered.add(id(suite))
        frame.run.calls.news += 1
    for statement in suite.body:  # noqa: SIM110 (a generator would double the cost)
        if not run_statement(frame, statement):
            return False
    return True


def run_statement(frame: Frame, node: cst.CSTNode) -> bool:
    """Run one statement, and charge it to the budget."""
    if type(node) is cst.SimpleStatementLine:
        if len(node.body) > 1:
            return run_suite(frame, node)
        node = node.body[0]
    budget = frame.run.budget
    budget.left -= 1
    budget.allowance -= 1
    if budget.left < 0 or budget.allowance < 0:
        raise OutOfBudgetError
    kind = type(node)
    continues = (_RUNNERS.get(kind) or _runner(kind))(frame, node)
    if kind in frame.observers:
        frame.show(node)
    return continues


def joined_variables(outcomes: list[Variables]) -> Variables:
    """Return the variables as they are after any one of several paths."""
    merged = outcomes[0]
    for other in outcomes[1:]:
        for name, value in other.items():
            old = merged.get(name)
            if old is not value:
                merged[name] = value if old is None else join(old, value)
    return merged


def run_alternatives(frame: Frame, paths: Iterable[Callable[[], bool]]) -> bool:
    """Walk paths of which one is taken, and join what they leave."""
    scope, run = frame.scope, frame.run
    before, switches = scope.variables, run.switches
    outcomes, switched = [], []
    for path in paths:
        scope.variables, run.switches = dict(before), switches
        with run.timeline.perhaps():
            if path():
                outcomes.append(scope.variables)
                switched.append(run.switches)
    if outcomes:
        scope.variables = joined_variables(outcomes)
    run.switches = _joined_switches(switches, switched)
    return bool(outcomes)


def _joined_switches(before: Switches, outcomes: list[Switches]) -> Switches:
    """A switch that some path changes counts as changed, though not surely unless all agree."""
    changed = (one for one in outcomes if one is not before)
    new = {k: v for one in changed for k, v in one.items() if before.get(k) is not v}
    for name, switch in new.items():
        held = (one.get(name) for one in outcomes)
        if not all(one and one.is_sure and one.value.key() == switch.value.key() for one in held):
            new[name] = replace(switch, is_sure=False)
    return {**before, **new} if new else before


def _run_if(frame: Frame, node: cst.If) -> bool:
    verdict = conditions.decide(frame, node.test, node)
    if verdict is not None and not conditions.is_setting_for_compile(frame, node, node.test):
        return _run_arm(frame, node, verdict)
    guarded = lazy_setup.doubts_of(frame, node) if frame.entry else None
    arms = [
        Block(node.test, arm, guarded[arm] if guarded else doubts.of_test(frame, node.test, arm))
        for arm in (True, False)
    ]
    return run_arms(frame, arms, partial(_assume_arm, frame, node))


def run_arms(frame: Frame, arms: list[Block], run_arm: Callable[[bool], bool]) -> bool:
    """Walk both arms of a test. If one of them returns, the rest depends on the other."""
    depth, exits = len(frame.blocks), len(frame.results) + len(frame.jumps)
    continuing: list[tuple[list[Block], Variables]] = []

    def assume(arm: Block) -> bool:
        frame.blocks.append(arm)
        continues = run_arm(bool(arm.outcome))
        if continues:
            continuing.append(
                (frame.blocks[depth:], dict(frame.scope.variables) if is_biased else {})
            )
        del frame.blocks[depth:]
        return continues

    is_biased = any(arm.doubt is Doubt.UNLIKELY for arm in arms)
    continues = run_alternatives(frame, [partial(assume, arm) for arm in arms])
    if len(continuing) == 1 and len(frame.results) + len(frame.jumps) > exits:
        frame.blocks += [block._replace(encloses=False) for block in continuing[0][0]]
    elif len(continuing) == 2 and is_biased:
        _, likely = min(continuing, key=lambda pair: pair[0][0].doubt)
        variables = frame.scope.variables
        for name, value in likely.items():
            if variables[name] is not value:
                variables[name] = usually(variables[name], usual_of(value))
    return continues


def _assume_arm(frame: Frame, node: cst.If, arm: bool) -> bool:
    frame.scope.variables.update(conditions.narrowed(frame, node.test, arm))
    return _run_arm(frame, node, arm)


def _run_arm(frame: Frame, node: cst.If, arm: bool) -> bool:
    if arm:
        return run_suite(frame, node.body)
    if type(node.orelse) is cst.If:
        return run_statement(frame, node.orelse)
    return node.orelse is None or run_suite(frame, node.orelse.body)


def _run_try(frame: Frame, node: cst.Try | cst.TryStar) -> bool:
    before = dict(frame.scope.variables)
    exits = len(frame.results) + len(frame.jumps)
    depth = len(frame.blocks)
    frame.blocks.append(Block(node))
    try:
        continues = run_suite(frame, node.body)
    except attempts.SureFailureError as failure:
        del frame.blocks[depth:]
        if failure.handler.name is not None:
            assignments.assign(frame, failure.handler.name.name, UNKNOWN)
        continues = run_suite(frame, failure.handler.body)
        return (node.finalbody is None or run_suite(frame, node.finalbody.body)) and continues
    del frame.blocks[depth:]
    always_raises = not continues and len(frame.results) + len(frame.jumps) == exits
    continues = continues and (node.orelse is None or run_suite(frame, node.orelse.body))
    outcomes = [frame.scope.variables] if continues else []
    for handler in node.handlers:
        caught = (
            {n.value for n in walk(handler.type) if type(n) is cst.Name} if handler.type else ()
        )
        is_fallback = "ImportError" in caught or "ModuleNotFoundError" in caught
        is_spared = attempts.is_spared(frame, node, handler)
        if is_spared is None:
            is_spared = is_fallback and not may_fall_back(frame.run.sources, frame.source, node)
        is_reached = not is_spared if frame.entry is None else _RAISED_IN_TRACING & set(caught)
        if is_reached or always_raises:
            frame.scope.variables = dict(before)
            if handler.name is not None:
                assignments.assign(frame, handler.name.name, UNKNOWN)
            if not always_raises:
                frame.blocks.append(Block(handler, True, Doubt.CONDITIONAL, encloses=False))
            with frame.run.timeline.perhaps():
                if run_suite(frame, handler.body):
                    outcomes.append(frame.scope.variables)
            del frame.blocks[depth:]
    frame.scope.variables = joined_variables(outcomes) if outcomes else before
    return (node.finalbody is None or run_suite(frame, node.finalbody.body)) and bool(outcomes)


def _run_expression(frame: Frame, node: cst.Expr) -> bool:
    if type(node.value) is not cst.Call:
        expressions.evaluate(frame, node.value)
        return type(node.value) is not cst.Yield or generators.is_resumed(frame)
    frame.discarded = node.value
    expressions.evaluate(frame, node.value)
    return dotted_name(node.value.func) not in ("sys.exit", "exit", "quit")


def _run_return(frame: Frame, node: cst.Return) -> bool:
    frame.results.append(expressions.evaluate(frame, node.value) if node.value else NONE)
    if any(block.doubt is Doubt.UNLIKELY for block in frame.blocks):
        frame.unlikely_results += (len(frame.results) - 1,)
    return False


def _run_assert(frame: Frame, node: cst.Assert) -> bool:
    verdict = conditions.decide(frame, node.test, node)
    frame.scope.variables.update(conditions.narrowed(frame, node.test, True))
    return verdict is not False or not isinstance(node.test, cst.Name | cst.Integer)


def _run_del(frame: Frame, node: cst.Del) -> bool:
    if isinstance(node.target, cst.Subscript):
        owner = expressions.evaluate(frame, node.target.value)
        for series in options_of(owner, Series):
            containers.call_method(frame, node, series, "pop", [])
        if type(owner) is Table or defines(owner, "__delitem__"):
            index = containers.index_of(frame, containers.indices(frame, node.target))
            containers.call_method(frame, node, owner, "__delitem__", [index])
    elif isinstance(node.target, cst.Attribute):
        owner = expressions.evaluate(frame, node.target.value)
        attributes.delete(frame, owner, node.target.attr.value)
    return True


def _run_jump(frame: Frame, node: cst.Break | cst.Continue) -> bool:
    if type(node) is cst.Break and frame.blocks and exactness.is_trusted(frame):
        frame.breaks.append((dict(frame.scope.variables), frame.blocks[-1].node))
    frame.jumps.append(dict(frame.scope.variables))
    return False


def _runner(kind: type) -> _Runner:
    """The table is filled on demand, as the modules that it names import this one."""
    # By name, since older releases of LibCST lack some of these classes.
    known: dict[str, _Runner] = {
        "AnnAssign": assignments.run_annotated,
        "Assert": _run_assert,
        "Assign": assignments.run_assign,
        "AugAssign": assignments.run_augmented,
        "Break": _run_jump,
        "ClassDef": classes.define,
        "Continue": _run_jump,
        "Del": _run_del,
        "Expr": _run_expression,
        "For": loops.run_for,
        "FunctionDef": functions.define,
        "If": _run_if,
        "Import": modules.run_import,
        "ImportFrom": modules.run_import,
        "LazyImport": modules.run_import,
        "LazyImportFrom": modules.run_import,
        "Match": patterns.run_match,
        "Raise": lambda frame, node: False,
        "Return": _run_return,
        "Try": _run_try,
        "TryStar": _run_try,
        "While": loops.run_while,
        "With": managers.run_with,
    }
    _RUNNERS[kind] = known.get(kind.__name__, lambda frame, node: True)
    return _RUNNERS[kind]
