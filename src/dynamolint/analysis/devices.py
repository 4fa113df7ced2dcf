"""Which device a tensor is on, where the code names it."""

from __future__ import annotations

from collections.abc import Iterable

from dynamolint.analysis.events import LibraryCall
from dynamolint.analysis.joins import constant_of, is_unknown
from dynamolint.analysis.tables.tensors import FACTORIES
from dynamolint.analysis.values import (
    Constant,
    External,
    Opaque,
    Series,
    Table,
    Tensor,
    Value,
)

DEFAULT_DEVICE = "default device"
"""The switch that is set once new tensors may no longer be made on the CPU."""


def named_device(value: Value, index: Value | None = None) -> str | None:
    """Return `cuda:1` for that string, for the number 1, or for a `torch.device` of either."""
    if index is not None:
        kind, number = named_device(value), constant_of(index)
        return f"{kind}:{number}" if kind and number is not None else None
    match value:
        case Constant(str(name)):
            return name
        case Constant(int(number)):
            return f"cuda:{number}"
        case Opaque() | Tensor():
            return value.device
    return None


def common_device(values: Iterable[Value]) -> str | None:
    """Return the device that an operation on these runs on. A GPU wins over the CPU."""
    found: set[str | None] = set()
    for value in values:
        for one in value.options:
            if type(one) is Series or type(one) is Table:
                parts = one.items if isinstance(one, Series) else one.entries.values()
                found.update(_device_of(part) for part in (*parts, one.rest) if _may_be_data(part))
            elif _may_be_data(one):
                found.add(_device_of(one))
    found = found - {"cpu", None} or found
    return found.pop() if len(found) == 1 else None


def _may_be_data(value: Value | None) -> bool:
    return value is not None and (
        is_unknown(value) or any(type(one) in (Tensor, Series, Table) for one in value.options)
    )


def _device_of(value: Value | None) -> str | None:
    return value.device if type(value) is Tensor else None


def device_of_result(call: LibraryCall) -> str | None:
    """Return where an operator in eager code puts its result."""
    arguments = call.arguments
    given = arguments.get(0 if call.verb in ("to", "cuda", "type_as") else None, "device")
    if given is not None and not isinstance(given, External):  # which would be a dtype
        return named_device(given)
    if call.verb in ("cpu", "cuda"):
        return call.verb
    if arguments.more_keywords or call.name.startswith("torch.cuda.") or call.verb == "type":
        return None
    if call.name not in FACTORIES:
        return common_device(call.operands)
    is_copy = call.verb == "tensor" and not isinstance(call.argument(0), Constant | Series)
    return None if is_copy or DEFAULT_DEVICE in call.frame.run.switches else "cpu"
