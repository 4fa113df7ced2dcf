from dynamolint.api import Context, Rule, events

rule = Rule()

_TRACING_FLAG = "`torch._dynamo.config.trace_autograd_ops`"


def _help(witness: str, context: Context) -> str:
    call = f"`{context.code()}`"
    if witness == "autograd_grad":
        return f"use `torch.func.grad`, or on a recent torch set {_TRACING_FLAG}"
    if witness == "optimizer":
        return f"move {call} to the caller, or accept the break"
    return f"compile only the part that computes the loss, and leave {call} to its caller"


def _report(what: str, witness: str, context: Context) -> None:
    if witness == "optimizer" or not context.flag("trace_autograd_ops"):
        context.report(
            context.node,
            f"{what} is called in compiled code",
            help=_help(witness, context),
            witness=witness,
            is_accepted=True,
        )


@rule.traced("torch.Tensor.backward", "torch.autograd.backward")
def check_backward(call: events.LibraryCall, context: Context) -> None:
    _report("`backward()`", "backward", context)


@rule.traced("torch.autograd.grad", "torch.autograd.functional.*")
def check_gradient(call: events.LibraryCall, context: Context) -> None:
    _report(f"`{call.name}`", "autograd_grad", context)


@rule.traced("torch.optim.[A-Z]*().step", "torch.optim.[A-Z]*().zero_grad")
def check_optimizer(call: events.LibraryCall, context: Context) -> None:
    # Compiling the step alone is the documented way to speed an optimizer up.
    if context.function is not None:
        _report(f"an optimizer's `{call.verb}()`", "optimizer", context)
