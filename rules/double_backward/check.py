from dynamolint.api import Context, Rule, events, merged_history, uses_autograd_of_backend, values

rule = Rule()

_HELP = "leave the function that is differentiated twice uncompiled"


@rule.eager("torch.Tensor.backward", "torch.autograd.backward", "torch.autograd.grad")
def check_second_pass(call: events.LibraryCall, context: Context) -> None:
    history = merged_history(call.operands[:1])
    if history is not None and history.gradient_through is not None:
        invocation, taken_at = history.gradient_through
        if uses_autograd_of_backend(invocation.wrapper):
            context.report(
                taken_at,
                "this gradient through a compiled call is differentiated again",
                help=_HELP,
                witness="gradient_penalty",
                wrapper=invocation.wrapper,
            )


@rule.eager(*(f"torch.autograd.functional.{name}" for name in ("hessian", "hvp", "vhp", "jvp")))
def check_functional(call: events.LibraryCall, context: Context) -> None:
    wrapper = call.argument(0, "func")
    if isinstance(wrapper, values.Compiled) and uses_autograd_of_backend(wrapper):
        message = f"`{call.verb}` differentiates a compiled function twice"
        context.report(
            context.node, message, help=_HELP, witness="gradient_penalty", wrapper=wrapper
        )
