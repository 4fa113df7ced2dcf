"""Sparse and strided nested tensors: what makes them, and what keeps them so."""

from __future__ import annotations

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.analysis.domain.kinds import library_name
from dynamolint.analysis.domain.tensor_facts import LAYOUT
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import NONE, UNKNOWN, External

_KEEPING = frozenset(
    {"to", "cuda", "cpu", "float", "double", "half", "bfloat16", "type_as", "coalesce", "clone"}
    | {"detach", "t", "transpose", "requires_grad_", "pin_memory", "Parameter", "Buffer"}
)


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
