from dynamolint.api import Context, Rule, events, merged_history

rule = Rule()


@rule.eager()
def check_call(call: events.CompiledCall, context: Context) -> None:
    history = merged_history(call.arguments.values())
    if history is not None and history.is_dual:
        context.report(
            context.node,
            "a dual tensor is given to a compiled call, which does not carry its tangent",
            help="call the uncompiled function under `dual_level`",
            witness="dual_tensor",
            wrapper=call.invocation.wrapper,
        )
