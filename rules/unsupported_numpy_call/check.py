from dynamolint.api import TRACEABLE_NUMPY, Context, Rule, events

rule = Rule()


@rule.traced("numpy.*")
def check_call(call: events.LibraryCall, context: Context) -> None:
    is_function = "()" not in call.name and not call.name.startswith("numpy.ndarray.")
    is_traceable = call.name in TRACEABLE_NUMPY and context.setting("trace_numpy") is not False
    if is_function and not is_traceable and ".random." not in call.name:
        context.report(
            context.node,
            f"Dynamo cannot trace `{call.name}`",
            help="use torch's own operators, or compute it outside the compiled call",
            witness="missing_function",
        )
