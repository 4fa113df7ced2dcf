from dynamolint.api import Context, Rule, events, options_of, values

rule = Rule()

_DATA_PARALLEL = "torch.nn.DataParallel"


def _report(wrapper: values.Compiled, context: Context) -> None:
    context.report(
        context.node,
        "`DataParallel` runs its replicas in threads that `torch.compile` does not speed up",
        help="use `DistributedDataParallel`, with one process for each GPU",
        witness="compiled_replicas",
        wrapper=wrapper,
    )


@rule.eager()
def check_compile(made: events.Compilation, context: Context) -> None:
    modules = options_of(made.wrapper.target, values.Instance)
    if any(_DATA_PARALLEL in module.cls.external_bases for module in modules):
        _report(made.wrapper, context)


@rule.eager()
def check_wrapping(made: events.Construction, context: Context) -> None:
    if _DATA_PARALLEL in made.instance.cls.external_bases:
        for wrapper in options_of(made.arguments.get(0, "module"), values.Compiled):
            _report(wrapper, context)
