"""What torch's operators take and return. `tools/torch_api.py` generates the bulk of it."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

_GENERATED = json.loads((Path(__file__).parent / "torch_api.json").read_text("utf-8"))

# Written in Python, or typed too loosely in torch's stubs.
_BY_HAND = {
    "tensor": "einsum cdist norm tensordot block_diag cartesian_prod atleast_1d atleast_2d "
    "atleast_3d stft istft chain_matmul Tensor.norm Tensor.unflatten Tensor.stft Tensor.istft "
    "Tensor.type Tensor.cpu Tensor.cuda Tensor.detach Tensor.detach_ Tensor.new Tensor.resize "
    "Tensor.to_sparse_coo Tensor.share_memory_ Tensor.requires_grad_ Tensor FloatTensor "
    "DoubleTensor HalfTensor LongTensor IntTensor ByteTensor BoolTensor cuda.FloatTensor "
    "cuda.LongTensor nested.nested_tensor nested.as_nested_tensor spmm dsmm",
    "tensors": "meshgrid broadcast_tensors unravel_index",
    "mixed": "unique unique_consecutive Tensor.unique Tensor.unique_consecutive",
    "tensors; 1 split_size_or_sections": "split",
    "tensors; 0 split_size": "Tensor.split",
    "tensor; 0 1 2 start end step": "arange",
    "tensor; 1 size": "nn.functional.interpolate",
    "tensor; 1 pad; 3 value": "nn.functional.pad",
    "tensor; 1 num_classes": "nn.functional.one_hot",
    "tensor; 1 output_size": "nn.functional.adaptive_avg_pool1d nn.functional.adaptive_avg_pool2d "
    "nn.functional.adaptive_avg_pool3d",
    "tensor; ; 4 dropout_p scale": "nn.functional.scaled_dot_product_attention",
    "tensors; 1 indices_or_sections": "tensor_split",
    "tensor; 1 2 3 dim start length": "narrow",
    "tensor; 0 1 2 dim start length": "Tensor.narrow",
    "tensor; ; 1 2 min max": "clamp clip",
    "tensor; ; 0 1 min max": "Tensor.clamp Tensor.clip",
    "size": "broadcast_shapes Size",
    "int": "Tensor.dim Tensor.ndimension Tensor.numel Tensor.nelement numel",
    "none": "Tensor.backward Tensor.retain_grad",
}
_OPERATORS: dict[str, str] = _GENERATED["operators"] | {
    f"torch.{name}": entry for entry, names in _BY_HAND.items() for name in names.split()
}
_TENSOR_NAMESPACES = (
    *("torch.nn.functional.", "torch.linalg.", "torch.fft.", "torch.special.", "torch.sparse."),
    *("torch.nn.init.", "torch.nn.utils.rnn.pad_sequence", "torch.nn.utils.clip_grad_norm"),
    *("einops.rearrange", "einops.repeat", "einops.reduce", "einops.einsum", "einx."),
)

TENSOR_ATTRIBUTES = frozenset(_GENERATED["tensor_attributes"].split())
MODULE_ATTRIBUTES = frozenset(_GENERATED["module_attributes"].split())
TRACEABLE_NUMPY = frozenset(_GENERATED["traceable_numpy"].split())
TENSOR_METHODS = frozenset(
    name.removeprefix("torch.Tensor.") for name in _OPERATORS if name.startswith("torch.Tensor.")
)
# Strings, containers, modules or distributions have methods of these names too.
_SHARED_METHODS = frozenset(
    {"add", "index", "split", "values", "indices", "map_", "apply_", "equal", "size", "dim"}
    | {"log", "select", "sort", "round", "new", "put", "take", "set_", "get_device", "mode"}
    | {"stride", "trace", "resize", "rename", "sub", "diff", "copy_", "inverse", "sign", "unique"}
    | {"conj", "real", "imag", "clip", "quantile", "scatter", "gather", "dequantize", "backward"}
    | {"is_floating_point", "is_complex", "is_signed", "clone", "norm", "softmax", "sigmoid"}
    | {"relu", "tanh", "prelu", "log_softmax", "matmul", "fold", "unfold", "stft", "istft", "dist"}
)
TENSOR_ONLY_METHODS = TENSOR_METHODS - _SHARED_METHODS - MODULE_ATTRIBUTES
"""A call of one of these shows that an unknown object is a tensor, or a NumPy array."""

TENSOR_VALUED_ATTRIBUTES = frozenset(
    {"T", "mT", "H", "mH", "data", "grad", "real", "imag", "values", "indices"}
)

BOOLEAN_RESULTS = frozenset(
    {"eq", "ne", "lt", "le", "gt", "ge", "greater", "greater_equal", "less", "less_equal"}
    | {"not_equal", "isnan", "isinf", "isfinite", "isposinf", "isneginf", "isin", "isclose"}
    | {"logical_and", "logical_or", "logical_not", "logical_xor", "bool", "any", "all", "signbit"}
    | {"BoolTensor"}
)
FACTORIES = frozenset(
    f"torch.{name}"
    for name in {"zeros", "ones", "empty", "full", "eye", "arange", "linspace", "tensor"}
    | {"rand", "randn", "randint", "randperm"}
)
"""These make a tensor on the default device, which needs no gradient unless it is asked to."""
FROM_NUMBERS = frozenset({"tensor", "as_tensor", "div", "floor", "ceil", "long", "int", "float"})
REDUCTIONS = frozenset(
    {"sum", "prod", "mean", "max", "min", "argmax", "argmin", "any", "all", "norm"}
)
INTEGER_RESULTS = frozenset(
    {"long", "int", "short", "argmax", "argmin", "argsort", "nonzero", "argwhere", "bincount"}
    | {"randint", "randperm", "searchsorted", "bucketize", "multinomial", "count_nonzero"}
    | {"LongTensor", "IntTensor", "one_hot"}
)
FLOAT_RESULTS = frozenset(
    {"float", "double", "half", "bfloat16", "rand", "randn", "randn_like", "rand_like", "softmax"}
    | {"linspace", "logspace"}
    | {"log_softmax", "sigmoid", "mean", "std", "var", "exp", "log", "sqrt", "norm", "FloatTensor"}
)
SAME_DTYPE_RESULTS = frozenset(
    {"view", "view_as", "reshape", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze"}
    | {"expand", "expand_as", "repeat", "repeat_interleave", "tile", "permute", "transpose", "t"}
    | {"contiguous", "clone", "detach", "cpu", "cuda", "to", "flip", "roll", "triu", "tril", "cat"}
    | {"stack", "concat", "gather", "index_select", "narrow", "pad", "masked_fill", "scatter"}
    | {"rearrange", "zeros_like", "ones_like", "full_like", "empty_like", "new_zeros", "new_ones"}
    | {"new_full", "new_empty", "broadcast_to", "movedim", "chunk", "split", "unbind", "ravel"}
    | {"bitwise_not", "bitwise_and", "bitwise_or", "as_tensor", "tensor", "fill_diagonal"}
)


class Operator(NamedTuple):
    """What one operator returns, and which of its arguments are Python numbers."""

    returns: str
    """`tensor`, `tensors`, `mixed` (either, by its arguments), `size`, a scalar kind or `other`."""
    sizes: tuple[str, ...] = ()
    """The positions and keywords that take only integers. `2+` means from position 2 on."""
    floats: tuple[str, ...] = ()


@cache
def operator(name: str) -> Operator | None:
    """Return the entry of a function or method, or None if it is no operator."""
    entry = _OPERATORS.get(name)
    if entry is None:
        return Operator("tensor") if name.startswith(_TENSOR_NAMESPACES) else None
    returns, sizes, floats = [*entry.split(";"), "", ""][:3]
    if returns == "other" and name.startswith(_TENSOR_NAMESPACES):
        returns = "tensor"
    return Operator(returns, tuple(sizes.split()), tuple(floats.split()))


def is_listed(name: str) -> bool:
    """Whether the table has this very name, and not only its namespace."""
    return name in _OPERATORS


def returns_of(name: str) -> str | None:
    """Return `Operator.returns` for a name."""
    found = operator(name)
    return found.returns if found else None
