"""Arithmetic and comparisons."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain import sizes, versions
from dynamolint.analysis.domain.events import Comparing, TruthTest
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import (
    agreed,
    constant_of,
    is_none,
    is_text,
    is_unknown,
    join_all,
    options_of,
    text_from,
    usual_of,
    usually,
    widened,
    wider_number,
)
from dynamolint.analysis.domain.values import (
    BOOL,
    COMPARISON,
    RECENT_VERSION,
    UNKNOWN,
    USUAL,
    Class,
    Constant,
    Data,
    Either,
    EnumMember,
    External,
    Function,
    Instance,
    Scalar,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import (
    conditions,
    containers,
    exactness,
    expressions,
    special_methods,
)

_FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "Divide": operator.truediv,
    "FloorDivide": operator.floordiv,
    "Modulo": operator.mod,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "Power": operator.pow,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
_MARKERS = ("inspect.Parameter.empty", "dataclasses.MISSING")
BITWISE = frozenset({"BitAnd", "BitOr", "BitXor"})
_AFFIRMING = dict.fromkeys(("Equal", "Is", "In"), True)
_AFFIRMING |= dict.fromkeys(("NotEqual", "IsNot", "NotIn"), False)


def binary(
    frame: Frame, node: cst.BinaryOperation | cst.AugAssign, left: Value, right: Value
) -> Value:
    """Return the result of the operator of `node`."""
    name = type(node.operator).__name__.removesuffix("Assign")
    is_in_place = type(left) is Instance and type(node) is cst.AugAssign
    result = special_methods.in_place(frame, node, name, left, right) if is_in_place else None
    return result or arithmetic(frame, node, name, left, right)


def arithmetic(frame: Frame, node: cst.CSTNode, name: str, left: Value, right: Value) -> Value:
    """Return the result of the operator that LibCST calls `name`."""
    if type(left) is not Either and type(right) is not Either:
        return _apply(frame, node, name, left, right)
    lefts = [option for option in left.options if not is_none(option)] or [left]
    rights = [option for option in right.options if not is_none(option)] or [right]
    pairs = [(first, second) for first in lefts for second in rights]
    return join_all(_apply(frame, node, name, *pair) for pair in _some(pairs, policy.PAIRS))


def _some(pairs: list[tuple[Value, Value]], limit: int) -> list[tuple[Value, Value]]:
    """Past a limit, unknown operands stand for the remaining pairs."""
    return pairs if len(pairs) <= limit else [*pairs[:limit], (UNKNOWN, UNKNOWN)]


def _apply(frame: Frame, node: cst.CSTNode, name: str, left: Value, right: Value) -> Value:
    has_instance = type(left) is Instance or type(right) is Instance
    if has_instance and (own := special_methods.binary(frame, node, name, left, right)):
        return own
    left, right = _plain(left), _plain(right)
    has_data = isinstance(left, Data) or isinstance(right, Data)
    if has_data and (computed := frame.run.models.binary(frame, node, name, left, right)):
        return computed
    if isinstance(left, Series) or isinstance(right, Series):
        return (
            text_from([left, right])
            if is_text(left)
            else containers.combined(frame, name, left, right)
        )
    if name == "BitOr" and (isinstance(left, Table) or isinstance(right, Table)):
        merged = Table(frame.run.timeline.tick(), {}, is_exact=True)
        for side in (left, right):
            containers.update(frame, merged, side, is_certain=True)
        return merged
    if name == "BitOr" and not isinstance(left, Constant | Scalar) and not is_unknown(left):
        return join_all([left, right])  # a union of types
    for side in (left, right) if name in ("BitOr", "BitAnd") else ():
        if isinstance(side, Constant) and side.value is (name == "BitOr"):
            return side
    if name in BITWISE and COMPARISON in (left, right):
        return COMPARISON
    if isinstance(left, Constant) and isinstance(right, Constant):
        folded = _fold(name, left.value, right.value)
        if folded is not None:
            return folded
    return sizes.computed(_scalar_result(name, widened(left), widened(right)), name, left, right)


def _scalar_result(name: str, left: Value, right: Value) -> Value:
    if not isinstance(left, Scalar) or not isinstance(right, Scalar):
        known = [side for side in (left, right) if isinstance(side, Scalar)]
        # Number times unknown may be an array, but what came from data stays data.
        return next((one for one in known if one.kind == "str" or one.origin == "data"), UNKNOWN)
    if {left.kind, right.kind} & {"str", "version"}:
        return text_from([left, right])
    result = USUAL.on(wider_number(left, right), None)
    if name in ("Modulo", "FloorDivide"):  # these take few values, however many go in
        result = replace(result, varies=None)
    if result.origin == "address":
        result = replace(result, origin="python")
    if name == "Divide" or (result.kind == "bool" and name not in BITWISE):
        return replace(result, kind="float" if name == "Divide" else "int")
    return result


def _fold(name: str, left: object, right: object) -> Constant | None:
    is_text = isinstance(left, str) or isinstance(right, str)
    if name == "Power" and not (isinstance(right, int) and abs(right) <= policy.EXPONENT):
        return None
    if name not in _FOLDED or (is_text and name in ("Multiply", "Modulo")):
        return None
    try:
        result = _FOLDED[name](left, right)
    except (TypeError, ArithmeticError):
        return None
    is_small = len(result) < policy.TEXT if isinstance(result, str) else abs(result) < policy.NUMBER
    return Constant(result) if is_small else None


def unary(frame: Frame, node: cst.UnaryOperation) -> Value:
    """Evaluate a unary operation."""
    if isinstance(node.operator, cst.Not):
        return conditions.negation(frame, node)
    name = type(node.operator).__name__

    def apply(value: Value) -> Value:
        if type(value) is Instance:
            return special_methods.call(frame, node, value, special_methods.UNARY[name]) or UNKNOWN
        if computed := frame.run.models.unary(frame, name, value):
            return computed
        if isinstance(value, Constant) and isinstance(value.value, int | float):
            return (
                Constant(-value.value) if isinstance(node.operator, cst.Minus) else widened(value)
            )
        return value if isinstance(value, Scalar) else UNKNOWN

    return join_all(map(apply, expressions.evaluate(frame, node.expression).options))


def comparison(frame: Frame, node: cst.Comparison) -> Value:
    """Evaluate a comparison, or a chain of them."""
    left = expressions.evaluate(frame, node.left)
    results: list[Value] = []
    for link in node.comparisons:
        right = expressions.evaluate(frame, link.comparator)
        frame.emit(node, Comparing, left, link.operator, right)
        name = type(link.operator).__name__
        result = compare(frame, node, name, left, right)
        results.append(_with_default(frame, node, name, (left, right), result))
        if link is not node.comparisons[-1]:  # `a < b < c` is `a < b and b < c`
            frame.emit(node, TruthTest, results[-1])
        left = right
    if len(results) == 1:
        return results[0]
    is_false = any(isinstance(one, Constant) and not one.value for one in results)
    return Constant(False) if is_false else join_all(results)


def _with_default(
    frame: Frame, node: cst.CSTNode, name: str, sides: tuple[Value, Value], result: Value
) -> Value:
    """Let the result of a comparison remember what the defaults of its sides make of it."""
    left, right = map(usual_of, sides) if type(result) is not Constant else (None, None)
    if type(sides[0]) is Either and type(left) is External and name in _AFFIRMING:
        listed = right.items if type(right) is Series and right.rest is None else [right]
        if all(type(one) is External for one in listed):
            return usually(BOOL, Constant((left in listed) is _AFFIRMING[name]))
    is_plain = type(left) is Constant and (type(right) is Constant or type(right) is Series)
    if left is None or right is None or not (is_plain or name in ("Is", "IsNot")):
        return result
    return usually(result, compare(frame, node, name, left, right))


def compare(frame: Frame, node: cst.CSTNode, name: str, left: Value, right: Value) -> Value:
    """Return the result of the comparison that LibCST calls `name`."""
    if name in ("In", "NotIn"):
        found = containers.contains(frame, node, right, left)
        return Constant(not found.value) if name == "NotIn" and type(found) is Constant else found
    if name in ("Is", "IsNot"):
        same = agreed([_is_same(frame, a, b) for a in left.options for b in right.options])
        return BOOL if same is None else Constant(same is (name == "Is"))
    if left is RECENT_VERSION and name not in ("Equal", "NotEqual"):
        return Constant(name.startswith("Greater"))  # code for old releases is rarely the code run
    if type(left) is not Either and type(right) is not Either:
        return sizes.compared(_compare_pair(frame, node, name, left, right), name, left, right)
    pairs = [(first, second) for first in left.options for second in right.options]
    given = [pair for pair in pairs if not any(map(is_none, pair))]
    pairs = pairs if name in ("Equal", "NotEqual") else given or pairs
    return join_all(
        _compare_pair(frame, node, name, *pair) for pair in _some(pairs, policy.PAIRS * 4)
    )


def _compare_pair(frame: Frame, node: cst.CSTNode, name: str, left: Value, right: Value) -> Value:
    has_instance = type(left) is Instance or type(right) is Instance
    if has_instance and (own := special_methods.binary(frame, node, name, left, right)):
        return own
    if type(left) is Class and type(right) is Class and name in ("Equal", "NotEqual"):
        return Constant((left is right) is (name == "Equal"))
    is_equal = exactness.are_equal(frame, left, right) if name in ("Equal", "NotEqual") else None
    if is_equal is not None:
        return Constant(is_equal is (name == "Equal"))
    left, right = _plain(left), _plain(right)
    if isinstance(left, Constant) and isinstance(right, Constant):
        return _fold(name, left.value, right.value) or BOOL
    if any(type(side) is Scalar and side.kind == "version" for side in (left, right)):
        return versions.compared(_FOLDED[name], left, right)
    if EnumMember in (type(constant_of(left)), type(constant_of(right))):
        return BOOL
    sides = [widened(left), widened(right)]
    if any(is_none(side) or is_text(side) or isinstance(side, Series) for side in sides):
        return BOOL
    if isinstance(left, Data) or isinstance(right, Data):
        return frame.run.models.compare(frame, node, left, right)
    numbers = [one for side in sides for one in options_of(side, Scalar)]
    for number in numbers:
        if number.origin in ("data", "random", "address"):
            return Scalar("bool", number.origin, facts=number.facts)
    if any(map(is_unknown, sides)):
        return COMPARISON
    is_round = any(number.origin == "round" for number in numbers)
    return Scalar("bool", "round") if is_round else BOOL


def _plain(value: Value) -> Value:
    """Return the number or string that a member of an enum also is, or else the value."""
    if type(value) is Constant and type(value.value) is EnumMember:
        return value if value.value.plain is None else value.value.content
    return value


def _is_same(frame: Frame, left: Value, right: Value) -> bool | None:
    if isinstance(left, Constant) and isinstance(right, Constant):
        return type(left.value) is type(right.value) and left.value == right.value
    if is_none(left) or is_none(right):
        return None if is_unknown(left) or is_unknown(right) else False
    if isinstance(left, Class | Function) and isinstance(right, Class | Function):
        return left is right
    if type(left) is External and type(right) is External:
        are_builtin = left.name.startswith("builtins.") and right.name.startswith("builtins.")
        return (
            left == right
            if are_builtin or (left == right and exactness.is_trusted(frame))
            else None
        )
    if any(type(one) is External and one.name in _MARKERS for one in (left, right)):
        return None if is_unknown(left) or is_unknown(right) else False
    return exactness.are_same(frame, left, right)
