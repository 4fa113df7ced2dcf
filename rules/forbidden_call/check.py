from dynamolint.api import Context, Rule, events

rule = Rule()


def _report(name: str, context: Context) -> None:
    context.report(
        context.node,
        f"`{name}` is under `forbid_in_graph`, and is called in compiled code",
        help=f"call `{name}` before or after the compiled code",
        witness="forbidden",
    )


@rule.traced()
def check_marked(call: events.TreatedCall, context: Context) -> None:
    if call.treatment.kind == "forbidden":
        _report(call.name, context)


@rule.traced("torch._dynamo.mark_static_address")
def check_own(call: events.LibraryCall, context: Context) -> None:
    _report(call.verb, context)
