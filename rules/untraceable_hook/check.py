from dynamolint.api import Context, Rule, events, facts, owner_name, ticked, values

rule = Rule()


@rule.traced()
def check_registration(added: events.HookRegistration, context: Context) -> None:
    module = ticked(owner_name(context.node), "the module")
    context.report(
        context.node,
        "a module hook is registered in compiled code",
        help=f"call the function on the output of {module}, or register the hook before compiling",
        witness="registered_inside",
    )


@rule.traced("torch.Tensor.register_hook")
def check_tensor_hook(call: events.LibraryCall, context: Context) -> None:
    is_made = isinstance(call.receiver, values.Tensor) and facts.INTERMEDIATE.of(call.receiver)
    if is_made and not context.flag("compiled_autograd"):
        context.report(
            context.node,
            "a gradient hook is registered on a tensor that compiled code made",
            help="change the gradient with `detach` arithmetic or an `autograd.Function`",
            witness="on_intermediate",
        )


@rule.traced()
def check_backward_hook(call: events.HookCall, context: Context) -> None:
    if call.hook.kind == "backward" and not call.is_late and not context.flag("compiled_autograd"):
        module = ticked(owner_name(call.hook.site.node), "the module")
        context.report(
            call.hook.site,
            "compiled code calls a module that has this backward hook",
            help=f"hook the weights or inputs of {module} with `Tensor.register_hook`",
            witness="backward_hook",
        )
