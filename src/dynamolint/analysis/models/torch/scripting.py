"""TorchScript. Nothing of a module's Python is left in what it makes."""

from __future__ import annotations

from dynamolint.analysis.domain.values import Instance, Opaque, Value
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch.kinds import is_module


@models("torch.jit", "script trace trace_module freeze optimize_for_inference load")
def _script_module(call: Call) -> Value | None:
    given = next(iter(call.arguments.values()), None)
    are_modules = given is not None and all(
        isinstance(one, Instance | Opaque) and is_module(one) for one in given.options
    )
    if not are_modules and call.verb != "load":
        return None
    return Opaque(call.frame.run.timeline.tick(), made_by=call.name, base=MODULE)
