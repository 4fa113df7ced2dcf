"""What a program learns by asking one of torch's own modules whether it has a name."""

from __future__ import annotations

from dynamolint.analysis.domain.values import BOOL, ON_RECENT_RELEASE, TRUE, External, Value
from dynamolint.analysis.models.registry import MODELS
from dynamolint.analysis.models.torch.tables.names import canonical
from dynamolint.analysis.models.torch.tables.tensors import TENSOR_ATTRIBUTES, is_listed, operator
from dynamolint.project.probes import probed_rows

_OF_THE_COMPILER = frozenset({"compile", "compiler", "is_compiling", "_dynamo"})
# A vendor's package adds each of these to torch, so having it says nothing of the release.
_OF_VENDORS = frozenset({"npu", "mlu", "musa", "hpu", "xla", "gcu", "sdaa", "supa", "neuron"})


def has_name(owner: Value, name: str) -> Value | None:
    """Return what `hasattr` gives, or None if the owner is no module or class of torch."""
    if not isinstance(owner, External) or owner.name.partition(".")[0] != "torch":
        return None
    if name in _OF_THE_COMPILER or _is_known(canonical(f"{owner.name}.{name}")):
        return TRUE
    if owner.name == "torch.Tensor" and name in TENSOR_ATTRIBUTES:
        return TRUE
    # A function such as `F.gelu` is asked what kind of thing it is, and not how new.
    is_function = operator(owner.name) is not None or name.startswith("__")
    if is_function or name in _OF_VENDORS:
        return BOOL
    return ON_RECENT_RELEASE


def _is_known(name: str) -> bool:
    return is_listed(name) or name in MODELS or name in probed_rows()
