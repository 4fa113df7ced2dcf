from dynamolint.api import Context, Rule, events, makes_generator, values

rule = Rule()


@rule.eager()
def check_target(call: events.CompiledCall, context: Context) -> None:
    wrapper = call.invocation.wrapper
    if makes_generator(wrapper):
        context.report(
            wrapper.site,
            "a generator function is compiled, and its body runs uncompiled",
            help="compile the work of one step, and call that from the generator",
            witness="compiled",
            wrapper=wrapper,
        )


@rule.traced()
def check_iteration(iteration: events.Iteration, context: Context) -> None:
    given = iteration.iterable
    if type(given) is values.Series and given.is_generator and context.outlives_call(given):
        context.report(
            context.node,
            "compiled code advances a generator that was made outside it",
            help="take the items in the caller, and pass them in",
            witness="passed_in",
        )
