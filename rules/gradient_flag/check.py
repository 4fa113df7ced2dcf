from dynamolint.api import Context, Rule, events, options_of, truth, values

rule = Rule()

_SET_OUTSIDE = "set it on the input before the compiled call, or use `.detach()` to clear it"


@rule.traced("torch.Tensor.requires_grad_", "torch.nn.Module.requires_grad_")
def check_call(call: events.LibraryCall, context: Context) -> None:
    is_cleared = truth(call.arguments.get(0, "requires_grad") or values.TRUE) is False
    if not is_cleared or isinstance(call.receiver, values.Instance):
        message = "`requires_grad_()` is called in compiled code"
        context.report(context.node, message, help=_SET_OUTSIDE, witness="requires_grad_call")


@rule.traced()
def check_assignment(store: events.AttributeStore, context: Context) -> None:
    if store.name == "requires_grad" and not options_of(store.owner, values.Instance):
        message = "`requires_grad` is set in compiled code"
        context.report(context.node, message, help=_SET_OUTSIDE, witness="requires_grad_assignment")


@rule.traced("torch.Tensor.retain_grad")
def check_retain(call: events.LibraryCall, context: Context) -> None:
    context.report(
        context.node,
        "`retain_grad()` is called in compiled code",
        help="remove it, or split the compiled code at this tensor",
        witness="retain_grad",
    )


@rule.traced("torch.*")
def check_creation(call: events.LibraryCall, context: Context) -> None:
    is_factory = call.receiver is None and call.verb not in ("Parameter", "Variable")
    asked = call.arguments.keywords.get("requires_grad", values.FALSE)
    # Such as `self.training`, which is true in a part of every normal run.
    is_sometimes = isinstance(asked, values.Scalar) and asked.origin == "round"
    if is_factory and (truth(asked) or is_sometimes):
        message = "a tensor is created with `requires_grad=True` in compiled code"
        context.report(context.node, message, help="create it in the caller", witness="creation")


@rule.traced("torch.autograd.Variable")
def check_variable(call: events.LibraryCall, context: Context) -> None:
    message = "Dynamo cannot trace the obsolete `Variable`"
    context.report(
        context.node, message, help="use the tensor itself, or `.detach()`", witness="variable"
    )
