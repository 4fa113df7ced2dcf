from dataclasses import dataclass, field

from dynamolint.api import (
    Context,
    Rule,
    Site,
    events,
    merged_history,
    truth,
    uses_autograd_of_backend,
    values,
)

rule = Rule()


@dataclass
class _Passes:
    freed: dict[values.Invocation, tuple[set[int], set[object]]] = field(default_factory=dict)
    """The outputs whose backward pass freed a call's graph, and the conditions of that pass."""
    first_retains: dict[Site, bool] = field(default_factory=dict)
    """For each compile site, whether its first backward pass kept the graph."""


def _retains(call: events.LibraryCall) -> bool:
    position = {"torch.Tensor.backward": 1, "torch.autograd.backward": 2}.get(call.name, 3)
    creates = call.arguments.get(position + 1, "create_graph") or values.FALSE
    return truth(call.arguments.get(position, "retain_graph") or creates) is not False


@rule.eager("torch.Tensor.backward", "torch.autograd.backward", "torch.autograd.grad")
def check_backward(call: events.LibraryCall, context: Context) -> None:
    history = merged_history(call.operands[:1])
    if history is None or not history.outputs:
        return
    outputs, retains, passes = history.outputs, _retains(call), context.memory(_Passes)
    conditions: set[object] = {block for block, _ in context.blocks() if block.outcome is not None}
    for invocation in sorted({invocation for invocation, _ in outputs}, key=lambda one: one.number):
        wrapper = invocation.wrapper
        if not uses_autograd_of_backend(wrapper):
            continue
        used = {index for through, index in outputs if through is invocation}
        earlier, earlier_conditions = passes.freed.get(invocation, (used, set()))
        if earlier.isdisjoint(used) and earlier_conditions <= conditions:
            context.report(
                context.node,
                "an earlier backward pass has freed the graph that all outputs of this call share",
                help="add the losses up, and call `backward()` once",
                witness="per_output",
                wrapper=wrapper,
            )
        donates = context.switch("torch._functorch.config.donated_buffer") is None
        if not passes.first_retains.setdefault(wrapper.site, retains) and retains and donates:
            context.report(
                context.node,
                "the backward of this compiled call was built for one pass, and cannot be retained",
                help="call the compiled function again for each pass, without `retain_graph`",
                witness="retain_graph",
                wrapper=wrapper,
            )
        if not retains:
            passes.freed.setdefault(invocation, (used, conditions))
