"""Global state that changes what a compiled call does: config flags, anomaly and gradient modes."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.events import SwitchUse
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, truth
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Arguments,
    Switch,
    Value,
)
from dynamolint.analysis.domain.wrappers import Switcher
from dynamolint.analysis.interpreter import calls, exactness
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch.devices import DEFAULT_DEVICE

ANOMALY_MODE = "anomaly mode"
GRADIENT_MODE = "gradient mode"
CALLED_WITHOUT_GRADIENTS = "gradients were off when the compiled code was called"
# Tracing has read this before it meets such a patch.
_TOO_LATE = ("torch._dynamo.patch_dynamo_config", "torch._dynamo.config.capture_scalar_outputs")


def has_gradients(frame: Frame) -> bool:
    """Whether gradients may be on."""
    mode = frame.run.switch(GRADIENT_MODE)
    return mode is None or truth(mode.value) is not False


def put(frame: Frame, name: str, switch: Switch) -> None:
    """Set a switch until further notice. Compiled code cannot, as its writes wait until it ends."""
    if frame.entry is None:
        frame.run.switches = {**frame.run.switches, name: switch}
        frame.run.footprint.lose_track()


def sure_value(frame: Frame, name: str) -> object:
    """Return the constant that a switch has on every path to this point, or else None."""
    switch = frame.run.switch(name)
    return constant_of(switch.value) if switch and switch.is_sure else None


def set_default_device(frame: Frame, node: cst.CSTNode) -> None:
    """Note that new tensors may no longer be made on the CPU."""
    put(frame, DEFAULT_DEVICE, Switch(UNKNOWN, frame.site(node)))


@models("torch", "set_default_device set_default_tensor_type")
def _default_device(call: Call) -> Value:
    set_default_device(call.frame, call.node)
    return NONE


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


def hold(frame: Frame, node: cst.CSTNode, switcher: Switcher) -> None:
    """Put a manager's switches in force. The caller takes them back."""
    held = switcher.switches
    if switcher.made_by and frame.entry is not None:
        frame.emit(node, SwitchUse, switcher)
        held = {name: one for name, one in held.items() if (switcher.made_by, name) != _TOO_LATE}
    frame.run.switches = {**frame.run.switches, **held}


def call_switcher(frame: Frame, node: cst.CSTNode, callee: Switcher, arguments: Arguments) -> Value:
    """Decorate a function with switches, or call one that is decorated so."""
    if callee.function is None:
        if callee.undone is not None and frame.entry is None:
            _take_back(frame, callee)
        return replace(callee, function=arguments.get(0) or UNKNOWN, undone=None)
    run = frame.run
    before = run.switches
    hold(frame, node, callee)
    try:
        return calls.call(frame, node, callee.function, arguments)
    finally:
        run.switches = before


def _take_back(frame: Frame, decorator: Switcher) -> None:
    """A call that takes effect at once is undone when its result turns out to be a decorator."""
    kept = {n: s for n, s in frame.run.switches.items() if decorator.switches.get(n) is not s}
    frame.run.switches = {**(decorator.undone or {}), **kept}
