from dynamolint.api import Context, Rule, defining_class, events

rule = Rule()


@rule.traced()
def check_apply(call: events.AutogradFunctionCall, context: Context) -> None:
    if defining_class(call.cls, "jvp"):
        context.report(
            context.node,
            f"`{call.cls.name}` defines `jvp`, so Dynamo does not trace it",
            help="apply a version of the function that has no `jvp` in compiled code",
            witness="jvp",
        )
