"""What `torch._check` and `assert` have told Dynamo about sizes that come from the data."""

from __future__ import annotations

import math

import libcst as cst

from dynamolint.analysis.domain import events
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.sizes import SIZE, TEST, Size, Test
from dynamolint.analysis.domain.values import Scalar, Value
from dynamolint.analysis.syntax.sources import Site
from dynamolint.api.context import Context
from dynamolint.api.rule import Rule
from dynamolint.project.trees import walk

_CHECKS = (
    *(f"torch._check{kind}" for kind in ("", "_index", "_value", "_type", "_with", "_is_size")),
    "torch._assert",
    "torch._constrain_as_*",
    "torch.sym_constrain_range*",
    "torch.fx.experimental.symbolic_shapes.*",
)
_IS_NONZERO = Test("NotEqual", Size("constant", 0))
_IS_A_SIZE = Test("GreaterThanEqual", Size("constant", 0))


class _Checked(dict[Site | None, set[Test | None]]):
    """The checks of each size. None is one that cannot be followed, and so may settle anything."""


def follow_checks(rule: Rule) -> None:
    """Make a rule note the checks in compiled code, which `is_settled` then knows of."""

    @rule.traced(*_CHECKS)
    def note_call(call: events.LibraryCall, context: Context) -> None:
        condition = call.argument(int(call.verb == "_check_with"), "cond")
        if call.verb == "_check_is_size" and len(call.operands) == 1:
            _note(condition, _IS_A_SIZE, context.node, context)
        else:
            is_plain = call.verb.startswith("_check") and call.verb != "_check_is_size"
            _note(condition, _test_of(condition) if is_plain else None, context.node, context)

    @rule.traced()
    def note_assert(node: cst.Assert, context: Context) -> None:
        condition = context.value(node.test)
        _note(condition, _test_of(condition), node.test, context)


def _test_of(value: Value) -> Test | None:
    return (TEST.of(value) or _IS_NONZERO) if type(value) is Scalar else None


def _sizes_in(value: Value) -> list[Size]:
    sizes = (SIZE.of(number) for number in options_of(value, Scalar))
    return [size for size in sizes if size and size.is_from_data]


def _note(condition: Value, test: Test | None, node: cst.CSTNode, context: Context) -> None:
    exact = [size.site for size in _sizes_in(condition) if not size.is_derived]
    for part in walk(node):
        for size in _sizes_in(context.value(part)):
            known = test if size.site in exact else None
            if known not in context.recall(_Checked).get(size.site, ()):
                context.memory(_Checked).setdefault(size.site, set()).add(known)


def _bounds(test: Test) -> tuple[float, float]:
    """Return the least and the greatest number that pass a test, or fail one for inequality."""
    limit = test.other.value or 0
    return {
        "LessThan": (-math.inf, limit - 1),
        "LessThanEqual": (-math.inf, limit),
        "GreaterThan": (limit + 1, math.inf),
        "GreaterThanEqual": (limit, math.inf),
    }.get(test.operator, (limit, limit))


def is_checked(size: Size, context: Context) -> bool:
    """Whether any check so far was about a size."""
    return size.site in context.recall(_Checked)


def is_settled(size: Size, tested: Scalar | None, context: Context) -> bool:
    """Whether checks may decide the truth of `tested`, or without that, the size's very value."""
    checks = context.recall(_Checked).get(size.site, set())
    tests = [check for check in checks if check and check.other.value is not None]
    asked = _test_of(tested) if tested else None
    vague = checks.difference(tests)
    if any(asked or check is None or check.operator == "Equal" for check in vague):
        return True
    if asked and (size.is_derived or asked.other.value is None):
        return bool(checks)
    ranges = [_bounds(test) for test in tests if test.operator != "NotEqual"]
    excluded = {test.other.value for test in tests if test.operator == "NotEqual"}
    is_size = size.origin == "selection" or (tested is not None and tested.origin != "data")
    low = max([0 if is_size else -math.inf, *(least for least, _ in ranges)])
    high = min([math.inf, *(most for _, most in ranges)])
    low += low in excluded
    if asked is None:
        return low >= high
    least, most = _bounds(asked)
    is_ruled_out = most < low or high < least or (least == most and least in excluded)
    return is_ruled_out or least <= low <= high <= most
