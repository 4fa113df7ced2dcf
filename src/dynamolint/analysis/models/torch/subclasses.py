"""Making an instance of a tensor subclass without calling the class."""

from __future__ import annotations

from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.values import Class, Instance, Value
from dynamolint.analysis.models.registry import Call, models


@models("torch.Tensor", "as_subclass _make_subclass")
def _as_subclass(call: Call) -> Value | None:
    """Only a class that changes how Dynamo sees its instances needs to be remembered."""
    cls = call.argument(0, "cls")
    if not isinstance(cls, Class) or defining_class(cls, "__new__"):
        return None  # this call is then a part of its construction
    is_special = defining_class(cls, "__getattr__") or defining_class(cls, "__torch_dispatch__")
    return Instance(call.frame.run.timeline.tick(), cls) if is_special else None
