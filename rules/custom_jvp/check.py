from dynamolint.api import GRADIENT_MODE, Context, Rule, defining_class, events, truth

rule = Rule()


@rule.traced()
def check_apply(call: events.AutogradFunctionCall, context: Context) -> None:
    gradients = context.switch(GRADIENT_MODE)
    if gradients is not None and truth(gradients.value) is False:
        return  # Dynamo then only inlines `forward`
    if defining_class(call.cls, "jvp"):
        context.report(
            context.node,
            f"`{call.cls.name}` defines `jvp`, so Dynamo does not trace it",
            help=f"move `jvp` to a subclass of `{call.cls.name}`, for forward mode only",
            witness="jvp",
        )
