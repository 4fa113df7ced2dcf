"""Which device a tensor is on, where the code names it."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.tensor_facts import DEVICE, common_device
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import Constant, External, Opaque, Series, Value
from dynamolint.analysis.models.registry import Call
from dynamolint.analysis.models.torch.tables.tensors import FACTORIES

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
        case Opaque(made_by="torch.device"):
            return value.detail or None
        case Tensor():
            return DEVICE.of(value)
    return None


def device_of_result(call: Call) -> str | None:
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
    return None if is_copy or call.frame.run.switch(DEFAULT_DEVICE) else "cpu"
