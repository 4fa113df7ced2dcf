from dynamolint.api import Context, Rule, events, facts, on_operands, surely, values

rule = Rule()

_HELP = {
    "sparse": "pass a dense tensor, or the indices and values for `index_add`",
    "nested": "make it with `layout=torch.jagged`, or pad it",
}


@on_operands(rule)
def check_operand(value: values.Value, context: Context) -> None:
    for tensor in surely(value, values.Tensor):
        if layout := facts.LAYOUT.of(tensor):
            kind = "sparse" if layout == "sparse" else "strided nested"
            message = f"compiled code uses a {kind} tensor"
            context.report(context.node, message, help=_HELP[layout], witness="sparse")


@rule.traced()
def check_attribute(load: events.AttributeLoad, context: Context) -> None:
    if load.name in ("shape", "is_sparse", "is_nested", "layout", "_indices", "_values"):
        check_operand(load.owner, context)


@rule.traced()
def check_layer(call: events.ModuleCall, context: Context) -> None:
    if isinstance(call.module, values.Instance) and call.module.cls.definition is None:
        for value in call.arguments.values():
            check_operand(value, context)
