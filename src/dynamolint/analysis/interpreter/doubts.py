"""How sure it is that a test which cannot be decided has each outcome."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.frames import Block, Doubt, Frame
from dynamolint.analysis.domain.joins import agreed, constant_of, truth, usual_of, usually
from dynamolint.analysis.domain.kinds import is_stock_definition, underlying
from dynamolint.analysis.domain.values import (
    MAY_NEVER_HOLD,
    OPT_IN,
    UNKNOWN,
    Class,
    Constant,
    Data,
    Either,
    External,
    Function,
    Instance,
    Method,
    Scalar,
    Value,
)
from dynamolint.analysis.interpreter.exactness import SURELY_BUILT

_OF_EQUALS: dict[type, bool] = {
    cst.Equal: True,
    cst.LessThanEqual: True,
    cst.GreaterThan: False,
    cst.NotEqual: False,
}
_GOING_BOTH_WAYS = frozenset({"data", "random", "round"})


def of_test(frame: Frame, node: cst.CSTNode, outcome: bool) -> Doubt:
    """Judge an outcome of a test that has just been evaluated."""
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        return of_test(frame, node.expression, not outcome)
    if type(node) is cst.BooleanOperation:
        left, right = (of_test(frame, side, outcome) for side in (node.left, node.right))
        return min(left, right) if (type(node.operator) is cst.Or) is outcome else max(left, right)
    value = frame.values.get(id(node), UNKNOWN)
    if truth(value) is outcome:
        return Doubt.CERTAIN
    if type(value) is Scalar and value.origin == "round" and value.kind == "bool":
        if expected(frame, node) is (not outcome):
            return Doubt.UNLIKELY
        return Doubt.CONDITIONAL if outcome and MAY_NEVER_HOLD.of(value) else Doubt.CERTAIN
    if any(map(_goes_both_ways, value.options)):
        return Doubt.CERTAIN
    return Doubt.UNLIKELY if expected(frame, node) is (not outcome) else Doubt.CONDITIONAL


def _goes_both_ways(value: Value) -> bool:
    if type(value) is Scalar:
        return value.origin in _GOING_BOTH_WAYS or value.varies is not None
    return isinstance(value, Data)


def expected(frame: Frame, node: cst.CSTNode) -> bool | None:
    """Return the outcome that such a test has unless a default is overridden."""
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        inner = expected(frame, node.expression)
        return None if inner is None else not inner
    if type(node) is cst.BooleanOperation:
        sides, decisive = [expected(frame, node.left)], type(node.operator) is cst.Or
        sides += [] if sides[0] is decisive else [expected(frame, node.right)]
        return decisive if decisive in sides else agreed(sides)
    value = frame.values.get(id(node), UNKNOWN)
    if usual := usual_of(value):
        return is_stock_definition(usual) or truth(usual)
    # In eager code a flag chooses what the program does, as `--train` and `--resume` do.
    return None if frame.entry is None else _with_flag_off(frame, node)


def _with_flag_off(frame: Frame, node: cst.CSTNode) -> bool | None:
    """Return the outcome for a flag that nothing sets, tested alone or against zero."""
    outcome: bool | None = False
    if type(node) is cst.Comparison and len(node.comparisons) == 1:
        test, node = node.comparisons[0], node.left
        is_zero = constant_of(frame.values.get(id(test.comparator))) == 0
        outcome = _OF_EQUALS.get(type(test.operator)) if is_zero else None
    flag = frame.values.get(id(node))
    names = OPT_IN.of(flag) if type(flag) is Scalar and outcome is not None else None
    return outcome if names and not frame.run.sources.configs.may_set(names) else None


def with_expectation(frame: Frame, node: cst.CSTNode, value: Value) -> Value:
    """Let the result of `not`, `and` or `or` remember how sure its outcomes are."""
    if type(value) is not Scalar or value.kind != "bool":
        return value
    if value.origin in ("python", "round"):
        is_regular = not any(of_test(frame, node, outcome) for outcome in (True, False))
        value = replace(value, origin="round" if is_regular else "python")
    outcome = expected(frame, node)
    return usually(value, None if outcome is None else Constant(outcome))


def choices(node: cst.CSTNode, callee: Either, options: list[Value]) -> list[list[Block]]:
    """Return the condition, if any, under which each of several options is the one called."""
    names = [_name_of(option) for option in options]
    # Parts that were all built differ only by the round of a loop, so each has its turn.
    have_turns = all(type(one) is Instance and SURELY_BUILT.of(one) for one in options)
    if len(set(names)) < 2 or have_turns:
        return [[] for _ in options]
    usual = callee.usual and _name_of(callee.usual)
    doubts = (Doubt.UNLIKELY if usual and name != usual else Doubt.CONDITIONAL for name in names)
    pairs = zip(doubts, names, strict=True)
    return [[Block(node, True, doubt, encloses=False, choice=name)] for doubt, name in pairs]


def _name_of(callee: Value) -> str:
    match underlying(callee):
        case Instance(cls=Class(name=name)) | Class(name=name) | Function(name=name):
            return name
        case External(name=name):
            return name
        case Method(receiver=receiver, name=name):
            return f"{_name_of(receiver)}.{name}"
        case Either(choices=held):
            return " or ".join(sorted(set(map(_name_of, held))))
    return "?"
