from dynamolint.api import Context, Rule, events, facts, surely, values

rule = Rule()

_HELP = "return empty tensors like its results from a function under `torch.library.register_fake`"


@rule.traced()
def check_call(call: events.CustomOperatorCall, context: Context) -> None:
    operator, schema = call.operator, call.operator.schema
    if not call.lacks_fake or schema is None:
        return
    if schema.returns_nothing and any(parameter.is_written for parameter in schema.parameters):
        return  # torch makes one up
    context.report(
        context.node,
        f"the custom operator `{operator.label}` has no fake kernel",
        help=_HELP,
        witness="custom_op" if operator.is_checked else "library",
    )


@rule.eager("torch.Tensor.numpy")
def check_data(call: events.LibraryCall, context: Context) -> None:
    body = context.body
    if body is None or body.kind != "fake" or not isinstance(call.receiver, values.Tensor):
        return
    if facts.SHARES.of(call.receiver):
        context.report(
            context.node,
            f"this kernel of `{body.operator}` gets fake tensors, which have no data for NumPy",
            help=_HELP,
            witness="reads_data",
            wrapper=body.wrapper,
            via=(body.call, body.operator),
        )


@rule.eager()
def check_test(test: events.TruthTest, context: Context) -> None:
    body = context.body
    if body is not None and body.kind == "fake" and surely(test.value, values.Tensor):
        context.report(
            context.node,
            f"this kernel of `{body.operator}` gets fake tensors, which have no values to test",
            help="test only shapes and dtypes here, and the values in the real kernel",
            witness="tests_data",
            wrapper=body.wrapper,
            via=(body.call, body.operator),
        )
