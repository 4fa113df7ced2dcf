from dynamolint.api import Context, Rule, events, is_module, values

rule = Rule()


def _maker(value: values.Value) -> str | None:
    if type(value) is values.Opaque and is_module(value) and value.made_by.startswith("torch.jit."):
        return value.made_by
    return None


def _report_use(module: values.Value, context: Context) -> None:
    is_target = context.wrapper is not None and module in context.wrapper.target.options
    if (maker := _maker(module)) and not is_target:
        message = f"compiled code calls a module from `{maker}`"
        context.report(
            context.node,
            message,
            help=f"use the module as it was before `{maker}`",
            witness="called",
        )


@rule.traced()
def check_call(call: events.ModuleCall, context: Context) -> None:
    _report_use(call.module, context)


@rule.traced("torch.nn.Module.*")
def check_method(call: events.LibraryCall, context: Context) -> None:
    if call.receiver is not None and call.verb not in ("eval", "train", "to", "parameters"):
        _report_use(call.receiver, context)


@rule.eager()
def check_target(made: events.Compilation, context: Context) -> None:
    if maker := _maker(made.wrapper.target):
        context.report(
            context.node,
            f"a module from `{maker}` is compiled",
            help=f"use the module as it was before `{maker}`",
            witness="traced" if "trace" in maker else "scripted",
            wrapper=made.wrapper,
        )
