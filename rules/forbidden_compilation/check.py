from dynamolint.api import Context, Rule, constant_of, events, values, walk

rule = Rule()


def _is_made_here(wrapper: values.Compiled, context: Context) -> bool:
    if context.function is None:
        return wrapper.site.source is context.site.source
    return any(part is wrapper.site.node for part in walk(context.function))


@rule.eager()
def check_first_call(call: events.CompiledCall, context: Context) -> None:
    stance = context.switch("torch.compiler.set_stance")
    is_strict = stance and stance.is_sure and constant_of(stance.value) == "fail_on_recompile"
    invocation, wrapper = call.invocation, call.invocation.wrapper
    # Any earlier compiled call may have warmed it up, and so may code that was not followed.
    is_cold = invocation.number == 1 and not wrapper.has_escaped and not invocation.loops
    if (
        is_strict
        and is_cold
        and _is_made_here(wrapper, context)
        and invocation.site != wrapper.site
    ):
        context.report(
            context.node,
            "the stance `fail_on_recompile` forbids the first compilation too",
            help="call it once with each kind of input, and set the stance afterwards",
            witness="first_call",
            wrapper=wrapper,
        )
