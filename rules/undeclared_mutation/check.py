from dynamolint.api import Context, Rule, events, uses_autograd_of_backend

rule = Rule()


@rule.eager()
def check_write(write: events.OperandWrite, context: Context) -> None:
    name, body = write.operand
    operator = body.custom
    if body.kind != "kernel" or operator is None or operator.schema is None:
        return
    is_declared = any(one.is_written for one in operator.schema.parameters if one.name == name)
    if not is_declared and body.wrapper and uses_autograd_of_backend(body.wrapper):
        context.report(
            context.node,
            f"this changes `{name}`, which `{body.operator}` does not declare",
            help=f'add `"{name}"` to `mutates_args`'
            if operator.is_checked
            else f"write `Tensor(a!) {name}` in the schema",
            witness="hidden",
            wrapper=body.wrapper,
            via=(body.call, body.operator),
        )
