from dynamolint.api import Context, Rule, events

rule = Rule()


@rule.traced("torch.compile")
def check_compile(call: events.LibraryCall, context: Context) -> None:
    if not call.arguments.positional and call.arguments.more_positional is None:
        context.report(
            context.node,
            "`torch.compile` makes a decorator in compiled code",
            help="leave it out, since the function is compiled along with its caller",
            witness="inner",
        )
