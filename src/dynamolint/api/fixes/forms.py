"""The forms that a value may take, and what torch's operators make of them."""

from __future__ import annotations

from enum import IntEnum
from typing import Literal, NamedTuple

from dynamolint.analysis.domain.tensors import Dtype
from dynamolint.analysis.models.torch.tables import tensors as table


class Doubt(IntEnum):
    """How far the source falls short of showing what an operand is."""

    NONE = 0
    ASSUMED = 1
    """The source does not show that it is a tensor, and nothing speaks against that."""
    STRONG = 2
    """A caller that the finding does not come through passes something unknown."""


class Form(NamedTuple):
    """One thing that an operand may be."""

    kind: Literal["tensor", "number", "shape", "container", "none", "other"]
    """`other` includes NumPy's arrays, and tensors that are not dense."""
    dtype: Dtype = None
    is_scalar: bool = False
    layout: Literal["writable", "overlapping"] | None = None
    is_on_default_device: bool = False
    doubt: Doubt = Doubt.NONE
    shape: tuple[int, ...] | None = None
    """The literal sizes of a factory's result in its default dtype, kept through scaling."""


UNKNOWN = Form("tensor", doubt=Doubt.ASSUMED)
OTHER, INTEGER = Form("other"), Form("number", "int")

_DTYPES: tuple[Dtype, ...] = ("bool", "int", "float")
_POINTWISE_FLOAT = frozenset({"sin", "cos", "tanh", "exp", "log", "sqrt", "rsqrt", "sigmoid"})
_POINTWISE = _POINTWISE_FLOAT | {"abs", "neg", "relu", "isnan", "isinf", "isfinite", "clone"}
_CASTS = frozenset({"float", "double", "half", "long", "int", "bool", "detach", "contiguous"})
_KEEPING_DTYPE = frozenset({"max", "min", "amax", "amin", "abs", "neg", "relu", "diagonal"})
_OVERLAPPING = frozenset(
    {"expand", "expand_as", "broadcast_to", "as_strided", "unfold", "meshgrid", "broadcast_tensors"}
)
_NOT_DENSE = ("sparse", "nested", "mkldnn", "quantize")
_MOVES = frozenset({"to", "cuda", "cpu", "type", "type_as", "as_tensor", "tensor"})


def promoted(first: Dtype, second: Dtype) -> Dtype:
    """Return the dtype of arithmetic on two, if it is known."""
    if "float" in (first, second):
        return "float"
    return max(first, second, key=_DTYPES.index) if first and second else None


def combined(left: Form, right: Form, dtype: Dtype = None) -> Form | None:
    """Return the result of arithmetic or a comparison, or None if that raises."""
    if "none" in (left.kind, right.kind):
        return None
    dtype = dtype or promoted(left.dtype, right.dtype)
    if left.kind == right.kind == "number":
        return Form("number", dtype)
    tensors = [side for side in (left, right) if side.kind == "tensor"]
    if not tensors or any(side.kind not in ("tensor", "number") for side in (left, right)):
        # An unknown may as well be the NumPy array, the list or the string that goes with it.
        return UNKNOWN if any(side.doubt is Doubt.NONE for side in tensors) else OTHER
    return Form(
        "tensor",
        dtype,
        all(side.is_scalar for side in tensors),
        "writable" if all(side.layout for side in tensors) else None,
        all(side.is_on_default_device for side in tensors),
        min(side.doubt for side in tensors),
    )


def operated(name: str, operand: Form, *, has_options: bool) -> Form:
    """Return what an operator of torch, such as `torch.Tensor.sum`, makes of a tensor."""
    verb, returns = name.rpartition(".")[2].removesuffix("_"), table.returns_of(name)
    if any(word in name for word in _NOT_DENSE) or verb in ("numpy", "tolist"):
        return OTHER
    if verb == "size":
        return INTEGER if has_options else Form("shape")
    if verb == "item" or returns in ("int", "float", "bool"):
        return Form("number")
    if verb in _OVERLAPPING:
        return operand._replace(is_scalar=False, layout="overlapping", shape=None)
    if returns != "tensor" and (returns != "mixed" or has_options or verb == "where"):
        return UNKNOWN._replace(doubt=max(operand.doubt, Doubt.ASSUMED))
    is_reduced = verb in table.REDUCTIONS and not has_options
    is_new = is_reduced or verb in _POINTWISE or verb == "contiguous"
    return Form(
        "tensor",
        _dtype_after(verb, operand.dtype, has_options=has_options),
        is_reduced or (operand.is_scalar and verb in _POINTWISE | _CASTS),
        "writable" if is_new and operand.layout else operand.layout,
        operand.is_on_default_device and verb not in _MOVES,
        operand.doubt,
    )


def _dtype_after(verb: str, dtype: Dtype, *, has_options: bool) -> Dtype:
    if verb in table.BOOLEAN_RESULTS:
        return "bool"
    if verb in table.INTEGER_RESULTS:
        return "int"
    if verb in table.FLOAT_RESULTS or verb in _POINTWISE_FLOAT:
        return "float"
    if verb in ("sum", "prod", "cumsum"):
        return promoted(dtype, "int")
    if has_options and (verb in _MOVES or verb.startswith("bitwise")):
        return None
    return dtype if verb in table.SAME_DTYPE_RESULTS or verb in _KEEPING_DTYPE else None


def named_dtype(name: str | None) -> Dtype:
    """Return the kind of a dtype such as `torch.int8`."""
    owner, _, word = (name or "").rpartition(".")
    if owner not in ("torch", "builtins"):
        return None
    if word == "bool":
        return "bool"
    if word in ("long", "short") or word.startswith(("int", "uint")):
        return "int"
    return "float" if word in ("half", "double") or "float" in word else None
