"""Global state that changes what a compiled call does: config flags, anomaly and gradient modes."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, truth
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Arguments,
    Switch,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Switcher
from dynamolint.analysis.interpreter import calls, exactness
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch.devices import DEFAULT_DEVICE

ANOMALY_MODE = "anomaly mode"
GRADIENT_MODE = "gradient mode"
CALLED_WITHOUT_GRADIENTS = "gradients were off when the compiled code was called"
_CONFIGS = ("torch._dynamo.config.", "torch._functorch.config.", "torch._inductor.config.")


def has_gradients(frame: Frame) -> bool:
    """Whether gradients may be on."""
    mode = frame.run.switch(GRADIENT_MODE)
    return mode is None or truth(mode.value) is not False


def set_flag(frame: Frame, node: cst.CSTNode, name: str, value: Value) -> None:
    """Note an assignment to a dotted name, if that is a flag of the compiler's config."""
    if name.startswith(_CONFIGS) and frame.entry is None:
        frame.run.switches = {**frame.run.switches, name: Switch(value, frame.site(node))}
        frame.run.footprint.lose_track()


def set_default_device(frame: Frame, node: cst.CSTNode) -> None:
    """Note that new tensors may no longer be made on the CPU."""
    if frame.entry is None:
        run = frame.run
        run.switches = {**run.switches, DEFAULT_DEVICE: Switch(UNKNOWN, frame.site(node))}
        run.footprint.lose_track()


@models("torch", "set_default_device set_default_tensor_type")
def _default_device(call: Call) -> Value:
    set_default_device(call.frame, call.node)
    return NONE


@models("torch._dynamo.config", "patch")
@models("torch._functorch.config", "patch")
@models("torch._inductor.config", "patch")
def _patch(call: Call) -> Value:
    first = call.argument(0)
    values: dict[object, Value] = dict(call.arguments.keywords.items())
    if isinstance(first, Table):
        values.update(first.entries.items())
    elif isinstance(constant_of(first), str):
        values[constant_of(first)] = call.argument(1)
    site, prefix = call.frame.site(call.node), call.name.removesuffix("patch")
    return Switcher({f"{prefix}{name}": Switch(value, site) for name, value in values.items()})


@models("torch.autograd", "detect_anomaly set_detect_anomaly")
@models("torch", "set_anomaly_enabled")
def _anomaly_mode(call: Call) -> Value:
    takes_mode = call.verb != "detect_anomaly"
    mode = call.argument(0, "mode") if takes_mode else TRUE
    checks_nan = truth(call.arguments.get(int(takes_mode), "check_nan") or TRUE) is not False
    switches = {ANOMALY_MODE: Switch(mode if checks_nan else FALSE, call.frame.site(call.node))}
    if takes_mode and call.frame.entry is None:
        call.frame.run.switches = {**call.frame.run.switches, **switches}
        call.frame.run.footprint.lose_track()
    return Switcher(switches)


@models("torch", "no_grad inference_mode enable_grad set_grad_enabled")
@models("torch.autograd", "no_grad inference_mode enable_grad set_grad_enabled")
def _gradient_mode(call: Call) -> Value:
    first = call.arguments.get(0, "mode")
    mode = {"enable_grad": TRUE, "set_grad_enabled": first or UNKNOWN}.get(call.verb, FALSE)
    if call.verb == "inference_mode" and first is not None and truth(first) is not True:
        mode = TRUE if truth(first) is False else UNKNOWN
    switcher = Switcher({GRADIENT_MODE: Switch(mode, call.frame.site(call.node))})
    if call.verb == "set_grad_enabled":
        call.frame.run.switches = {**call.frame.run.switches, **switcher.switches}
    elif first is not None and truth(first) and constant_of(first) is None:
        switcher.function = first  # used as a decorator, without parentheses
    return switcher


@models("torch", "is_grad_enabled")
def _is_gradient_mode(call: Call) -> Value | None:
    mode = call.frame.run.switch(GRADIENT_MODE)
    is_known = mode is not None and exactness.is_trusted(call.frame)
    return mode.value if mode and is_known and truth(mode.value) is not None else None


def call_switcher(frame: Frame, node: cst.CSTNode, callee: Switcher, arguments: Arguments) -> Value:
    """Decorate a function with switches, or call one that is decorated so."""
    if callee.function is None:
        return replace(callee, function=arguments.get(0) or UNKNOWN)
    run = frame.run
    before, run.switches = run.switches, {**run.switches, **callee.switches}
    try:
        return calls.call(frame, node, callee.function, arguments)
    finally:
        run.switches = before
