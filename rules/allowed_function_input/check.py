from dynamolint.api import Context, Rule, events, surely, values

rule = Rule()

# Dynamo takes the instances of these apart, or they are tensors.
_PROXIED = (
    "torch.Tensor",
    "torch.nn.Parameter",
    "typing.NamedTuple",
    "builtins.",
    "collections.",
    "enum.",
)


def _is_plain_object(instance: values.Instance) -> bool:
    return not any(base.startswith(_PROXIED) for base in instance.cls.external_bases)


@rule.traced()
def check_arguments(call: events.TreatedCall, context: Context) -> None:
    for given in call.arguments.values() if call.treatment.kind == "allowed" else ():
        objects = surely(given, values.Instance)
        if objects and all(map(_is_plain_object, objects)):
            cls = objects[0].cls.name.rpartition(".")[2]
            context.report(
                context.node,
                f"`{call.name}` is under `allow_in_graph`, which cannot pass it a `{cls}`",
                help="pass the tensors and numbers that it needs, or remove `allow_in_graph`",
                witness="object_argument",
            )
