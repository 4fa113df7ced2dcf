from dataclasses import dataclass, field

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    Site,
    events,
    facts,
    on_operands,
    uses_autograd_of_backend,
    values,
)

rule = Rule()

_KEEPING_DATA = ("requires_grad_", "share_memory_", "detach_")


@dataclass
class _Inputs:
    """By the compiled call and the side, what has happened to two inputs that overlap."""

    used: set[tuple[Site, int]] = field(default_factory=set)
    changed: dict[tuple[Site, int], Site] = field(default_factory=dict)


def _note(value: values.Value | None, context: Context, *, is_change: bool) -> None:
    sharing = facts.SHARES_STORAGE.of(value) if type(value) is values.Tensor else None
    if sharing is None or not (context.wrapper and uses_autograd_of_backend(context.wrapper)):
        return
    inputs = context.memory(_Inputs)
    inputs.used.add(sharing)
    if is_change:
        inputs.changed.setdefault(sharing, context.site)
    for side in (0, 1):
        change = inputs.changed.get((sharing.call, side))
        if change is not None and (sharing.call, 1 - side) in inputs.used:
            context.report(
                change,
                "this changes an input that shares memory with one of another dtype",
                help="give each dtype its own tensor, or take the views in the compiled code",
                witness="two_dtypes",
            )
            return


@on_operands(rule)
def check_use(value: values.Value, context: Context) -> None:
    is_metadata = isinstance(context.node, cst.Attribute) or (
        isinstance(context.node, cst.Call)
        and not isinstance(context.value(context.node), values.Tensor)
    )
    if not is_metadata:
        _note(value, context, is_change=False)


@rule.traced("torch.Tensor.*_")
def check_method(call: events.LibraryCall, context: Context) -> None:
    if not call.verb.endswith("__") and call.verb not in _KEEPING_DATA:
        _note(call.receiver, context, is_change=True)


@rule.traced()
def check_store(store: events.ItemStore, context: Context) -> None:
    _note(store.value, context, is_change=False)
    _note(store.owner, context, is_change=True)


@rule.traced()
def check_update(node: cst.AugAssign, context: Context) -> None:
    _note(context.value(node.value), context, is_change=False)
    _note(context.value(node.target), context, is_change=True)
