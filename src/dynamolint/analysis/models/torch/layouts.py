"""Sparse and strided nested tensors: what makes them, and what keeps them so."""

from __future__ import annotations

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.analysis.domain.joins import join_all, usually
from dynamolint.analysis.domain.kinds import library_name
from dynamolint.analysis.domain.tensor_facts import LAYOUT
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import BOOL, FALSE, NONE, UNKNOWN, External, Value

_KEEPING = frozenset(
    {"to", "cuda", "cpu", "float", "double", "half", "bfloat16", "type_as", "coalesce", "clone"}
    | {"detach", "t", "transpose", "requires_grad_", "pin_memory", "Parameter", "Buffer"}
)
_STRIDED = External("torch.strided")
_OTHERS = [External(f"torch.{name}") for name in ("sparse_coo", "sparse_csr", "jagged")]
_ANY_LAYOUT = usually(join_all([_STRIDED, *_OTHERS]), _STRIDED)


def layout_attribute(tensor: Tensor, name: str) -> Value | None:
    """Return what such an attribute holds. A tensor is usually dense, unless seen not to be."""
    if LAYOUT.of(tensor):
        return None
    if name in ("is_sparse", "is_sparse_csr", "is_nested"):
        return usually(BOOL, FALSE)
    return _ANY_LAYOUT if name == "layout" else None


def layout_of(call: LibraryCall) -> str | None:
    """Return `sparse` or `nested` if that is what an operator gives."""
    name, verb = call.name, call.verb
    if verb in _KEEPING:
        first = call.receiver or call.argument(0, "data")
        return LAYOUT.of(first) if type(first) is Tensor else None
    if verb.endswith("nested_tensor"):
        layout = call.arguments.get(None, "layout") or (
            UNKNOWN if call.arguments.more_keywords else NONE
        )
        return "nested" if layout is NONE or library_name(layout) == "torch.strided" else None
    if "sparse" not in name:
        layout = call.arguments.keywords.get("layout", NONE)
        return "sparse" if type(layout) is External and ".sparse_" in layout.name else None
    is_maker = verb.startswith("to_sparse") or verb.endswith(("_tensor", "Tensor", "spdiags"))
    return "sparse" if is_maker else None
