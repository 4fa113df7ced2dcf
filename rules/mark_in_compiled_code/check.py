from functools import partial

from dynamolint.api import Context, Rule, argument_name, events, skip_while_compiling, ticked

rule = Rule()

_FORBIDDEN = ("mark_dynamic", "maybe_mark_dynamic", "mark_unbacked", "mark_static_address")


@rule.traced(*(f"torch._dynamo.{verb}" for verb in _FORBIDDEN))
def check_mark(call: events.LibraryCall, context: Context) -> None:
    tensor = ticked(argument_name(context.node), "the tensor")
    title = "skip it while compiling, which leaves the tensor unmarked"
    context.report(
        context.node,
        f"`{call.verb}` is called in compiled code, where it is forbidden",
        help=f"mark {tensor} before the compiled call, or skip this when `is_compiling()`",
        witness="inside",
        fix=partial(skip_while_compiling, title, context),
    )
