"""Mixed precision: where autocast is on, and the scaler that a loss goes through."""

from __future__ import annotations

from dynamolint.analysis.domain.kinds import library_name
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import FALSE, TRUE, UNKNOWN, Constant, Switch, Value
from dynamolint.analysis.domain.wrappers import Switcher
from dynamolint.analysis.models.registry import Call, models, renames

AUTOCAST = "autocast is enabled"
AUTOCAST_DEVICE = "the device type of the innermost autocast"

renames(r"(torch\.(?:cuda\.|cpu\.)?amp)\.(?:autocast_mode|grad_scaler)\.(\w+)", r"\1.\2")


@models("torch", "autocast")
@models("torch.amp", "autocast")
@models("torch.cuda.amp", "autocast")
@models("torch.cpu.amp", "autocast")
def _autocast(call: Call) -> Value:
    package = call.name.split(".")[1]
    is_general = package not in ("cuda", "cpu")
    device = call.argument(0, "device_type") if is_general else Constant(package)
    enabled = call.arguments.get(2 if is_general else 0, "enabled") or (
        UNKNOWN if call.arguments.more_keywords else TRUE
    )
    if library_name(call.argument(1, "dtype")) in ("torch.float32", "torch.float"):
        enabled = FALSE
    site = call.frame.site(call.node)
    return Switcher({AUTOCAST: Switch(enabled, site), AUTOCAST_DEVICE: Switch(device, site)})


@models("torch.GradScaler()", "scale")
@models("torch.amp.GradScaler()", "scale")
@models("torch.cuda.amp.GradScaler()", "scale")
def _scaled(call: Call) -> Value | None:
    loss = call.argument(0, "outputs")
    return loss if isinstance(loss, Tensor) else None
