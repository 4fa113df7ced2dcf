from dynamolint.api import Context, Rule, Site, difference, events, values

rule = Rule()


@rule.traced()
def check_call(call: events.CustomOperatorCall, context: Context) -> None:
    fake, found = call.operator.fake, difference(call.real, call.fake)
    if found is None or not isinstance(fake, values.Function):
        return
    aspect, words = found
    context.report(
        Site(fake.source, getattr(fake.node, "name", fake.node)),
        f"the real and the fake results of `{call.operator.label}` differ in {words}",
        help="return `.contiguous()` from the real kernel, and a contiguous tensor from the fake"
        if aspect == "strides"
        else "make the fake kernel describe the real result, and test it with `opcheck`",
        witness="dtype" if aspect == "dtype" else "layout",
    )
