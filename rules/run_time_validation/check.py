from dynamolint.api import Context, Rule, Site, events, facts, truth, values

rule = Rule()


@rule.traced()
def check_call(call: events.CheckedCall, context: Context) -> None:
    function = call.function
    context.report(
        context.node,
        f"{call.checker} checks the arguments of `{function.name}` in compiled code",
        help=f"check them in the caller, and leave `{function.name}` without the decorator",
        witness="shapes" if call.checker == "jaxtyping" else "checker",
        via=(Site(function.source, getattr(function.node, "name", function.node)), function.name),
    )


def _is_model(value: values.Value) -> bool:
    return isinstance(value, values.Instance) and "pydantic.BaseModel" in value.cls.external_bases


@rule.traced()
def check_model(made: events.Construction, context: Context) -> None:
    cls = made.instance.cls
    if _is_model(made.instance) or facts.VALIDATES.of(cls):
        context.report(
            context.node,
            f"pydantic validates a `{cls.name}` in compiled code",
            help=f"make the `{cls.name}` before the compiled call, or use a plain dataclass",
            witness="checker",
        )


@rule.traced()
def check_dump(load: events.AttributeLoad, context: Context) -> None:
    if load.name in ("model_dump", "model_dump_json") and _is_model(load.owner):
        context.report(
            context.node,
            f"pydantic's `{load.name}` is called in compiled code",
            help="read the fields, or dump the model before the compiled call",
            witness="checker",
        )


def _validates(call: events.LibraryCall) -> bool:
    return bool(truth(call.arguments.keywords.get("validate_args", values.FALSE)))


@rule.eager("torch.distributions.*")
def note_distribution(call: events.LibraryCall, context: Context) -> None:
    if _validates(call) and isinstance(call.result, values.Opaque):
        context.mark(call.result, "validates", None)


@rule.traced("torch.distributions.*")
def check_distribution(call: events.LibraryCall, context: Context) -> None:
    made = call.receiver if call.verb == "log_prob" else None
    if _validates(call) or (made and context.outlives_call(made) and made in context.marks):
        context.report(
            context.node,
            f"`{call.verb}` validates its arguments in compiled code",
            help="leave `validate_args` out, which turns it off under `torch.compile`",
            witness="distribution",
        )
