"""Tests: their outcome where it is known, and what each outcome says about the variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import libcst as cst

from dynamolint.analysis.domain.events import TruthTest
from dynamolint.analysis.domain.frames import Block, Doubt, Frame
from dynamolint.analysis.domain.joins import (
    is_none,
    is_unknown,
    join,
    join_all,
    surely,
    truth,
    usual_of,
    usually,
)
from dynamolint.analysis.domain.kinds import library_name
from dynamolint.analysis.domain.values import (
    BOOL,
    COMPILING,
    NONE,
    NOT_COMPILING,
    UNKNOWN,
    Constant,
    Data,
    Either,
    Scalar,
    Value,
    force,
)
from dynamolint.analysis.interpreter import doubts, expressions, special_methods, type_tests
from dynamolint.analysis.syntax.nodes import assigned_targets
from dynamolint.project.trees import dotted_name, walk

_EQUALITIES = {cst.Equal: True, cst.Is: True, cst.NotEqual: False, cst.IsNot: False}


def decide(
    frame: Frame, node: cst.BaseExpression, statement: cst.CSTNode | None = None
) -> bool | None:
    """Evaluate a condition. Return None if it can come out either way."""
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        verdict = decide(frame, node.expression, statement)
        return None if verdict is None else not verdict
    if type(node) is cst.BooleanOperation:
        decisive = type(node.operator) is cst.Or
        left = decide(frame, node.left)
        if left is decisive:
            return left
        with assuming(frame, node.left, not decisive, is_sure=left is not None):
            right = decide(frame, node.right, statement)
        return right if left is not None or right is decisive else None
    value = special_methods.tested(frame, node, expressions.evaluate(frame, node))
    # What is usually a constant is data only after an unlikely branch has assigned that.
    is_rare = type(value) is Either and type(value.usual) is Constant
    rarely = [Block(node, True, Doubt.UNLIKELY, encloses=False)] * is_rare
    frame.blocks += rarely
    frame.emit(node, TruthTest, value, statement)
    del frame.blocks[len(frame.blocks) - len(rarely) :]
    if type(node) is cst.Name and surely(frame.scope.variables.get(node.value), Data):
        frame.scope.variables[node.value] = join(value, BOOL)  # testing it again is no new cause
    return truth(value)


@contextmanager
def assuming(
    frame: Frame, node: cst.BaseExpression, outcome: bool, *, is_sure: bool = False
) -> Iterator[None]:
    """Evaluate a part of an expression that is reached only if `node` has this outcome."""
    if is_sure:
        yield
        return
    changes = narrowed(frame, node, outcome)
    hidden = {name: frame.scope.variables[name] for name in changes}
    frame.scope.variables.update(changes)
    frame.blocks.append(Block(node, outcome, doubts.of_test(frame, node, outcome)))
    with frame.run.timeline.perhaps():
        yield
    frame.blocks.pop()
    frame.scope.variables.update(hidden)


def negation(frame: Frame, node: cst.UnaryOperation) -> Value:
    """Evaluate `not a`."""
    value = special_methods.tested(frame, node, expressions.evaluate(frame, node.expression))
    frame.emit(node.expression, TruthTest, value)
    if value is COMPILING or value is NOT_COMPILING:
        return NOT_COMPILING if value is COMPILING else COMPILING
    verdict = truth(value)
    return doubts.with_expectation(frame, node, BOOL) if verdict is None else Constant(not verdict)


def boolean_operation(frame: Frame, node: cst.BooleanOperation) -> Value:
    """Evaluate `a and b` or `a or b` for its value."""
    decisive = type(node.operator) is cst.Or
    left = expressions.evaluate(frame, node.left)
    tested = special_methods.tested(frame, node.left, left)
    frame.emit(node.left, TruthTest, tested)
    verdict = truth(tested)
    if verdict is decisive:
        return left
    with assuming(frame, node.left, not decisive, is_sure=verdict is not None):
        right = expressions.evaluate(frame, node.right)
    if verdict is not None or (isinstance(right, Constant) and right.value is decisive):
        return right
    kept = [_tested(option) for option in left.options if truth(option) is not (not decisive)]
    return doubts.with_expectation(frame, node, join_all([*kept, right]))


def _tested(value: Value) -> Value:
    """Once its truth has been taken, a value is not to be blamed for that again."""
    is_data = isinstance(value, Scalar) and value.kind == "bool"
    return BOOL if is_data or isinstance(value, Data) else value


def conditional(frame: Frame, node: cst.IfExp) -> Value:
    """Evaluate `a if test else b`."""
    verdict = decide(frame, node.test)
    if verdict is not None and not is_setting_for_compile(frame, node, node.test):
        return expressions.evaluate(frame, node.body if verdict else node.orelse)
    outcome = doubts.expected(frame, node.test)
    with assuming(frame, node.test, True):
        first = expressions.evaluate(frame, node.body)
    with assuming(frame, node.test, False):
        second = expressions.evaluate(frame, node.orelse)
    both = join(first, second)
    return both if outcome is None else usually(both, usual_of(first if outcome else second))


def is_setting_for_compile(frame: Frame, choice: cst.CSTNode, condition: cst.CSTNode) -> bool:
    """`compile = False` in a script or a config class is a setting, which its user may change."""
    if frame.entry is not None or not frame.source.syntax.may_compile(choice):
        return False
    # What a script's loop assigns is no more a setting than a function's variable is.
    loops = [] if frame.facts else [b.node for b in frame.blocks if type(b.node) is cst.For]
    targets = (t for loop in loops[:1] for part in walk(loop) for t in assigned_targets(part))
    local_names = frame.facts.local_names if frame.facts else set(map(dotted_name, targets))
    return any(
        type(frame.values.get(id(part))) is Constant
        and (
            (type(part) is cst.Attribute and part.attr.value not in ("__name__", "__qualname__"))
            or (
                type(part) is cst.Name
                and part.value not in local_names
                and part.value not in ("None", "True", "False", "__name__")
            )
        )
        for part in walk(condition)
    )


def narrowed(frame: Frame, node: cst.BaseExpression, outcome: bool) -> dict[str, Value]:
    """Return the variables that are better known once `node` had this outcome."""
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        return narrowed(frame, node.expression, not outcome)
    if type(node) is cst.BooleanOperation:
        return _narrowed_by_both(frame, node, outcome)
    if type(node) is cst.Name or type(node) is cst.NamedExpr:
        return _keep(frame, node, lambda one: None if truth(one) is (not outcome) else one)
    if type(node) is cst.Comparison and len(node.comparisons) == 1:
        operator, right = node.comparisons[0].operator, node.comparisons[0].comparator
        if type(operator) in (cst.Is, cst.IsNot) and frame.values.get(id(right)) is NONE:
            if (type(operator) is cst.Is) is outcome:
                return _keep(frame, node.left, lambda one: NONE)
            return _keep(frame, node.left, lambda one: None if is_none(one) else one)
        if type(operator) in _EQUALITIES:
            is_equal = _EQUALITIES[type(operator)] is outcome
            return _narrowed_by_constant(frame, node.left, frame.values.get(id(right)), is_equal)
    if type(node) is cst.Call and node.args:
        return _narrowed_by_call(frame, node, outcome)
    return {}


def _narrowed_by_both(frame: Frame, node: cst.BooleanOperation, outcome: bool) -> dict[str, Value]:
    # The right side is tested only after the left has failed to decide.
    decisive = type(node.operator) is cst.Or
    passed = narrowed(frame, node.left, not decisive)
    variables = frame.scope.variables
    hidden = {name: variables[name] for name in passed}
    variables.update(passed)
    by_right = passed | narrowed(frame, node.right, outcome)
    variables.update(hidden)
    if outcome is not decisive or not _can_be(frame, node.left, decisive):
        return by_right
    by_left = narrowed(frame, node.left, decisive)
    if not _can_be(frame, node.right, decisive):
        return by_left
    return {
        name: join(value, by_right[name]) for name, value in by_left.items() if name in by_right
    }


def _can_be(frame: Frame, node: cst.BaseExpression, outcome: bool) -> bool:
    """Whether a test that has just been evaluated may have had this outcome."""
    match node:
        case cst.UnaryOperation(operator=cst.Not()):
            return _can_be(frame, node.expression, not outcome)
        case cst.BooleanOperation():
            sides = (_can_be(frame, side, outcome) for side in (node.left, node.right))
            return any(sides) if (type(node.operator) is cst.Or) is outcome else all(sides)
    return truth(frame.values.get(id(node), UNKNOWN)) is not (not outcome)


def _narrowed_by_constant(
    frame: Frame, node: cst.BaseExpression, other: Value | None, is_equal: bool
) -> dict[str, Value]:
    if type(other) is not Constant or type(frame.values.get(id(node))) is not Either:
        return {}

    def narrow(option: Value) -> Value | None:
        is_ruled_out = type(option) is Constant and (option.value == other.value) is not is_equal
        return None if is_ruled_out else option

    return _keep(frame, node, narrow)


def _narrowed_by_call(frame: Frame, node: cst.Call, outcome: bool) -> dict[str, Value]:
    name = library_name(frame.values.get(id(node.func), UNKNOWN))
    if name == "builtins.isinstance" and len(node.args) == 2:
        wanted = frame.values.get(id(node.args[1].value), UNKNOWN)
    elif tested := frame.run.models.tested_class(name or ""):
        wanted = tested
    else:
        return {}

    def narrow(option: Value) -> Value | None:
        if outcome and is_unknown(option):
            return type_tests.typical_instance(frame, wanted) or option
        verdict = type_tests.is_instance(frame, option, wanted)
        if verdict is None and option.is_guess and outcome:
            return type_tests.typical_instance(frame, wanted) or UNKNOWN
        return None if verdict is (not outcome) else option

    return _keep(frame, node.args[0].value, narrow)


def _keep(
    frame: Frame, node: cst.BaseExpression, narrow: Callable[[Value], Value | None]
) -> dict[str, Value]:
    node = node.target if type(node) is cst.NamedExpr else node
    if type(node) is not cst.Name or node.value not in frame.scope.variables:
        return {}
    return {node.value: join_all(map(narrow, force(frame.scope.variables[node.value]).options))}
