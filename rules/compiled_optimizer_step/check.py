from dynamolint.api import Context, Rule, events, options_of, values

rule = Rule()


@rule.eager("torch.optim.lr_scheduler.[A-Z]*")
def check_scheduler(call: events.LibraryCall, context: Context) -> None:
    if "()" in call.name or call.verb == "ReduceLROnPlateau":  # that one does not wrap `step`
        return
    for optimizer in options_of(call.argument(0, "optimizer"), values.Object):
        for wrapper in options_of(context.attribute(optimizer, "step"), values.Compiled):
            context.report(
                wrapper.site,
                f"`{call.verb}` needs `step` to be a bound method, and the compiled one is not",
                help="leave `optimizer.step` in place, and compile a function that calls it",
                witness="scheduler",
                wrapper=wrapper,
            )
