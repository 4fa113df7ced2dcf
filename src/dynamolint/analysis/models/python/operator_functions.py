"""The `operator` module."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, join_all
from dynamolint.analysis.domain.values import Decorator, Value
from dynamolint.analysis.interpreter import attributes, calls, containers, operators
from dynamolint.analysis.interpreter.special_methods import ARITHMETIC
from dynamolint.analysis.models.registry import Call, models

_OPERATORS = {f"{stem}_" if stem in ("and", "or") else stem: op for op, stem in ARITHMETIC.items()}
_COMPARISONS = {"eq": "Equal", "ne": "NotEqual", "lt": "LessThan", "le": "LessThanEqual"} | {
    "gt": "GreaterThan",
    "ge": "GreaterThanEqual",
}


@models("operator", " ".join(_OPERATORS))
def _arithmetic(call: Call) -> Value:
    left, right = call.argument(0), call.argument(1)
    return operators.arithmetic(call.frame, call.node, _OPERATORS[call.verb], left, right)


@models("operator", " ".join(_COMPARISONS))
def _compare(call: Call) -> Value:
    left, right = call.argument(0), call.argument(1)
    return operators.compare(call.frame, call.node, _COMPARISONS[call.verb], left, right)


@models("operator", "attrgetter itemgetter methodcaller")
def _getter(call: Call) -> Value | None:
    key, *others = call.arguments.positional or [call.argument(0)]
    is_named = isinstance(constant_of(key), str)
    if (others and call.verb != "methodcaller") or not (is_named or call.verb == "itemgetter"):
        return None

    def get(frame: Frame, node: cst.CSTNode, owner: Value) -> Value:
        if call.verb == "itemgetter":
            return join_all(containers.load(frame, node, one, key) for one in owner.options)
        for name in str(constant_of(key)).split("."):
            owner = attributes.load(frame, node, owner, name)
        if call.verb == "methodcaller":
            return calls.call(frame, node, owner, call.arguments.with_positional(others))
        return owner

    return Decorator(get)
