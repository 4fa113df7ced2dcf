"""The methods that Python calls by itself, for operators and truth values."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.kinds import defining_class, library_name
from dynamolint.analysis.domain.values import (
    BOOL,
    TRUE,
    Arguments,
    Constant,
    External,
    Instance,
    Series,
    Table,
    Value,
    force,
)
from dynamolint.analysis.interpreter import calls, exactness, instances

ARITHMETIC = {
    "Add": "add",
    "BitAnd": "and",
    "BitOr": "or",
    "BitXor": "xor",
    "Divide": "truediv",
    "FloorDivide": "floordiv",
    "LeftShift": "lshift",
    "MatrixMultiply": "matmul",
    "Modulo": "mod",
    "Multiply": "mul",
    "Power": "pow",
    "RightShift": "rshift",
    "Subtract": "sub",
}
# The method of the left operand, and the reflected one of the right.
_PAIRS = {name: (f"__{stem}__", f"__r{stem}__") for name, stem in ARITHMETIC.items()} | {
    "Equal": ("__eq__", "__eq__"),
    "NotEqual": ("__ne__", "__ne__"),
    "LessThan": ("__lt__", "__gt__"),
    "LessThanEqual": ("__le__", "__ge__"),
    "GreaterThan": ("__gt__", "__lt__"),
    "GreaterThanEqual": ("__ge__", "__le__"),
}
UNARY = {"Minus": "__neg__", "Plus": "__pos__", "BitInvert": "__invert__"}


def call(frame: Frame, node: cst.CSTNode, owner: Value, name: str, *given: Value) -> Value | None:
    """Call a method of an instance's class. Return None if there is none with source."""
    if type(owner) is not Instance or (cls := defining_class(owner.cls, name)) is None:
        return None
    method = instances.bind(frame, node, force(cls.attributes[name]), owner)
    return calls.call(frame, node, method, Arguments(list(given)))


def binary(frame: Frame, node: cst.CSTNode, name: str, left: Value, right: Value) -> Value | None:
    """Return what the operands' own methods make of an operator, or None if they have none."""
    forward, reflected = _PAIRS[name]
    results: list[Value] = []
    for owner, method, other in ((left, forward, right), (right, reflected, left)):
        if result := call(frame, node, owner, method, other):
            kept = [one for one in result.options if library_name(one) != "builtins.NotImplemented"]
            results += kept
            if len(kept) == len(result.options):
                break
    if not results and name == "NotEqual" and (same := binary(frame, node, "Equal", left, right)):
        return Constant(not same.value) if type(same) is Constant else BOOL
    return join_all(results) if results else None


def in_place(frame: Frame, node: cst.CSTNode, name: str, left: Value, right: Value) -> Value | None:
    """Call a method such as `__iadd__`, if the left operand has it."""
    return call(frame, node, left, f"__i{ARITHMETIC[name]}__", right)


def tested(frame: Frame, node: cst.CSTNode, value: Value) -> Value:
    """Return the value that decides the truth of `value`."""
    if type(value) in (Series, Table) and frame.source.is_foreign:
        length = exactness.length(frame, value)
        return value if length is None else Constant(length > 0)
    if type(value) is External and frame.run.models.is_modelled(value.name):
        return TRUE
    if type(value) is not Instance:
        return value
    return call(frame, node, value, "__bool__") or call(frame, node, value, "__len__") or value
