from dynamolint.api import Context, Rule, events

rule = Rule()

_FORBIDDEN = ("mark_dynamic", "maybe_mark_dynamic", "mark_unbacked", "mark_static_address")


@rule.traced(*(f"torch._dynamo.{verb}" for verb in _FORBIDDEN))
def check_mark(call: events.LibraryCall, context: Context) -> None:
    context.report(
        context.node,
        f"`{call.verb}` is called in compiled code, where it is forbidden",
        help="mark the tensor before the compiled call, or skip this when `is_compiling()`",
        witness="inside",
    )
