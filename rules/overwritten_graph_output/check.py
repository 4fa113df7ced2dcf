from dataclasses import dataclass, field

import libcst as cst

from dynamolint.api import (
    GRADIENT_MODE,
    Context,
    Rule,
    Site,
    events,
    tensors_in,
    truth,
    uses_cuda_graphs,
    values,
)

rule = Rule()

_HELP = "`.clone()` the output before the next call"


@dataclass
class _Calls:
    finished: dict[Site, list[values.Invocation]] = field(default_factory=dict)
    """The calls that await no backward pass, so that the next call may reuse their memory."""
    waiting: list[values.Invocation] = field(default_factory=list)
    overwritten: set[values.Invocation] = field(default_factory=set)

    def finish_all(self) -> None:
        for invocation in self.waiting:
            self.finished.setdefault(invocation.wrapper.site, []).append(invocation)
        self.waiting.clear()


def _outputs(given: list[values.Value]) -> list[values.Invocation]:
    histories = (tensor.history for tensor in tensors_in(given))
    return [call for known in histories if known and known.is_output for call, _ in known.outputs]


@rule.eager()
def note_call(call: events.CompiledCall, context: Context) -> None:
    wrapper, calls = call.invocation.wrapper, context.memory(_Calls)
    if uses_cuda_graphs(wrapper):
        calls.overwritten.update(calls.finished.pop(wrapper.site, ()))
        calls.waiting.append(call.invocation)
        gradients = context.switch(GRADIENT_MODE)
        if gradients is not None and truth(gradients.value) is False:
            calls.finish_all()


@rule.eager(
    "torch.Tensor.backward", "torch.autograd.backward", "torch.compiler.cudagraph_mark_step_begin"
)
def note_step(call: events.LibraryCall, context: Context) -> None:
    context.memory(_Calls).finish_all()


def _check_use(given: list[values.Value], context: Context) -> None:
    overwritten = context.memory(_Calls).overwritten
    for invocation in _outputs(given) if overwritten else ():
        if invocation in overwritten:
            overwritten.discard(invocation)
            context.report(
                invocation.site,
                "the next call overwrites this output before it is read",
                help=_HELP,
                witness="read_after_next_call",
                wrapper=invocation.wrapper,
            )


@rule.eager("torch.*")
def check_operands(call: events.LibraryCall, context: Context) -> None:
    _check_use(call.operands, context)


@rule.eager()
def check_arithmetic(node: cst.BinaryOperation, context: Context) -> None:
    _check_use([context.value(node.left), context.value(node.right)], context)


@rule.eager("list.append")
def check_collecting(call: events.LibraryCall, context: Context) -> None:
    calls, held = context.memory(_Calls), call.receiver
    for invocation in _outputs(call.arguments.positional):
        is_kept = isinstance(held, values.Series) and any(
            held.born < loop.began for loop in invocation.loops
        )
        if is_kept and invocation in calls.finished.get(invocation.wrapper.site, ()):
            context.report(
                invocation.site,
                "this output is kept in a list, and the next call overwrites it",
                help=_HELP,
                witness="read_after_next_call",
                wrapper=invocation.wrapper,
            )
