from dynamolint.api import (
    Context,
    Rule,
    events,
    facts,
    merged_history,
    tensors_in,
    uses_autograd_of_backend,
)

rule = Rule()


@rule.eager("torch.autograd.grad")
def check_gradient(call: events.LibraryCall, context: Context) -> None:
    history = merged_history([call.argument(0, "outputs")])
    outputs = history.outputs if history else frozenset()
    for variable in tensors_in([call.argument(1, "inputs")]):
        origin = facts.HISTORY.of(variable)
        if origin is None or not origin.is_output:
            continue
        for invocation, index in origin.outputs:
            used = {other for through, other in outputs if through is invocation}
            if used - {index} and uses_autograd_of_backend(invocation.wrapper):
                context.report(
                    context.node,
                    "one output of a compiled call is differentiated by another",
                    help="split the compiled function at the inner value",
                    witness="of_intermediate",
                    wrapper=invocation.wrapper,
                )
