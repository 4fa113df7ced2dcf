"""Python's operators on tensors and arrays."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.events import TruthTest
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import (
    constant_of,
    is_text,
    is_unknown,
    options_of,
    surely,
    widened,
)
from dynamolint.analysis.domain.sizes import sizes_of
from dynamolint.analysis.domain.tensor_facts import REMEMBERED
from dynamolint.analysis.domain.tensors import Array, Dtype, Tensor
from dynamolint.analysis.domain.values import COMPARISON, STR, Constant, Scalar, Series, Value
from dynamolint.analysis.interpreter.operators import BITWISE
from dynamolint.analysis.models.torch import arrays, shaping, tensors
from dynamolint.analysis.models.torch.tensors import is_remembered, new_tensor


def binary(
    frame: Frame, node: cst.CSTNode, operator: str, left: Value, right: Value
) -> Value | None:
    """Apply an arithmetic operator, unless it is a list that it joins or repeats."""
    sides = (left, right)
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        if operator == "Multiply" and isinstance(left, Series):
            return None
        if operator == "Modulo" and is_text(left):
            return STR
        result = tensors.computed(frame, sides, _dtype(operator, left, right))
        if operator == "MatrixMultiply":
            return shaping.with_sizes(frame, result, shaping.product(frame, node, left, right))
        if not all(map(_has_no_dimensions, sides)):
            return shaping.with_sizes(frame, result, shaping.broadcast(frame, node, sides))
        return REMEMBERED.on(replace(result, is_scalar=True), all(map(is_remembered, sides)))
    if isinstance(left, Series) or isinstance(right, Series):
        return None
    is_known = all(REMEMBERED.of(side) for side in sides if isinstance(side, Array))
    array = REMEMBERED.on(Array(operator in BITWISE), is_known)
    return arrays.combined(frame, array, operator, sides)


def unary(frame: Frame, operator: str, operand: Value) -> Value | None:
    """Apply a unary operator. What is inverted with `~` is taken for a mask."""
    is_inversion = operator == "BitInvert"
    if isinstance(operand, Tensor):
        dtype = operand.dtype or ("bool" if is_inversion else None)
        return shaping.with_sizes(
            frame, tensors.computed(frame, [operand], dtype), sizes_of(operand)
        )
    if is_inversion and (is_unknown(operand) or operand == COMPARISON):
        return new_tensor(frame, "bool")
    return operand if isinstance(operand, Array) else None


def compare(frame: Frame, node: cst.CSTNode, left: Value, right: Value) -> Value:
    """Return the mask that a comparison with a tensor or an array gives."""
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        is_scalar = _has_no_dimensions(left) and _has_no_dimensions(right)
        mask = Tensor("bool", new_tensor(frame).facts, is_scalar)
        return shaping.with_sizes(frame, mask, shaping.broadcast(frame, node, (left, right)))
    return Array(is_boolean=True)


def test_membership(frame: Frame, node: cst.CSTNode, container: Value, item: Value) -> None:
    """`in` takes the truth of a tensor or an array that it searches, or compares with numbers."""
    has_numbers = any(
        series.items and all(type(constant_of(one)) is int for one in series.items)
        for series in options_of(container, Series)
    )
    if (surely(container, Tensor) and not is_text(item)) or (has_numbers and surely(item, Tensor)):
        frame.emit(node, TruthTest, new_tensor(frame, "bool"))
    elif (surely(container, Array) and not is_text(item)) or (has_numbers and surely(item, Array)):
        frame.emit(node, TruthTest, Array(is_boolean=True))


def _has_no_dimensions(value: Value) -> bool:
    return value.is_scalar if isinstance(value, Tensor) else isinstance(value, Constant | Scalar)


def _dtype(name: str, left: Value, right: Value) -> Dtype:
    dtypes = {
        side.dtype if isinstance(side, Tensor) else "bool" if side == COMPARISON else None
        for side in (left, right)
    }
    if name in BITWISE:
        is_shifted = isinstance(widened(right), Scalar) and right != COMPARISON
        return "bool" if "bool" in dtypes else None if "int" in dtypes or is_shifted else "bool"
    if name == "Divide" or "float" in dtypes:
        return "float"
    return "bool" if dtypes == {"bool"} and name in ("Multiply", "Add") else None
