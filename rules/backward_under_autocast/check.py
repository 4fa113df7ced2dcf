import re
from dataclasses import dataclass, field

import libcst as cst

from dynamolint.api import (
    AUTOCAST,
    AUTOCAST_DEVICE,
    GRADIENT_MODE,
    Context,
    Rule,
    Site,
    constant_of,
    events,
    facts,
    merged_history,
    options_of,
    stock_layers,
    truth,
    uses_autograd_of_backend,
    values,
    walk,
)

rule = Rule()

_FLAG = "torch._functorch.config.backward_pass_autocast"
_LOWERED_LAYERS = re.compile(r"torch\.nn\.(Linear|Conv\w+|MultiheadAttention)")


@dataclass
class _Calls:
    present: values.Invocation | None = None
    """The latest compiled call, if it was made under autocast."""
    device: object = None
    opted_out: dict[values.Invocation, Site] = field(default_factory=dict)


def _state(name: str, context: Context, *, default: bool) -> bool | None:
    switch = context.switch(name)
    return default if switch is None else truth(switch.value)


def _device(context: Context) -> object:
    switch = context.switch(AUTOCAST_DEVICE)
    return constant_of(switch.value) if switch else None


@rule.eager()
def note_call(call: events.CompiledCall, context: Context) -> None:
    is_exposed = (
        _state(AUTOCAST, context, default=False)
        and context.switch(_FLAG) is None
        and uses_autograd_of_backend(call.invocation.wrapper)
    )
    if is_exposed or context.recall(_Calls).present:
        calls = context.memory(_Calls)
        calls.present, calls.device = call.invocation if is_exposed else None, _device(context)


def _is_opted_out(context: Context) -> bool:
    return _state(AUTOCAST, context, default=True) is False and bool(
        _state(GRADIENT_MODE, context, default=True)
    )


def _note_product(context: Context) -> None:
    calls, device = context.recall(_Calls), _device(context)
    is_same_device = None in (device, calls.device) or device == calls.device
    if calls.present is not None and is_same_device and calls.present not in calls.opted_out:
        context.memory(_Calls).opted_out[calls.present] = context.site


def _has_weight(context: Context) -> bool:
    """A product of other tensors, as in a rotary embedding, may have no gradient."""
    parts = (context.value(node) for node in walk(context.node))
    return any(facts.PARAMETER.of(t) for part in parts for t in options_of(part, values.Tensor))


@rule.traced()
def note_layer(call: events.ModuleCall, context: Context) -> None:
    if any(map(_LOWERED_LAYERS.fullmatch, stock_layers(call.module))) and _is_opted_out(context):
        _note_product(context)


@rule.traced(
    *(f"torch.nn.functional.{verb}" for verb in ("linear", "conv*", "scaled_dot_product_attention"))
)
def note_function(call: events.LibraryCall, context: Context) -> None:
    if _is_opted_out(context) and ("conv" not in call.verb or _has_weight(context)):
        _note_product(context)


@rule.traced(
    *(f"torch.{owner}{verb}" for owner in ("", "Tensor.") for verb in ("matmul", "mm", "bmm")),
    *("torch.addmm", "torch.einsum"),
)
def note_operator(call: events.LibraryCall, context: Context) -> None:
    if _is_opted_out(context) and _has_weight(context):
        _note_product(context)


@rule.traced()
def note_matrix_product(node: cst.BinaryOperation, context: Context) -> None:
    is_product = isinstance(node.operator, cst.MatrixMultiply)
    if is_product and _is_opted_out(context) and _has_weight(context):
        _note_product(context)


@rule.eager("torch.Tensor.backward", "torch.autograd.backward", "torch.autograd.grad")
def check_backward(call: events.LibraryCall, context: Context) -> None:
    history = merged_history(call.operands[:1])
    if history is None or _state(AUTOCAST, context, default=False) is not False:
        return
    for invocation in sorted({one for one, _ in history.outputs}, key=lambda one: one.number):
        if site := context.recall(_Calls).opted_out.get(invocation):
            context.report(
                site,
                "autocast is off here, but the compiled backward pass runs this in half precision",
                help=f'set `{_FLAG} = "off"`, or enter autocast inside the compiled function',
                witness="opted_out",
                wrapper=invocation.wrapper,
            )
