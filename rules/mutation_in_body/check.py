from dynamolint.api import (
    GRADIENT_MODE,
    Context,
    Rule,
    dotted_name,
    events,
    owner_name,
    ticked,
    truth,
    values,
)

rule = Rule()


@rule.traced()
def check_write(write: events.OperandWrite, context: Context) -> None:
    name, body = write.operand
    mode = context.switch(GRADIENT_MODE)
    is_lenient = body.kind == "cond" or (body.kind == "while_loop" and not body.is_compiled)
    if body.kind == "region" or (is_lenient and mode and not truth(mode.value)):
        return
    operand = f"`{name}`" if name else "an operand"
    context.report(
        context.node,
        f"a function under `{body.operator}` changes {operand} in place",
        help=f"compute a new tensor, or change `{name or ''}.clone()`",
        witness="operand",
    )


def _check_outer(changed: values.Value | None, context: Context) -> None:
    body, region = context.body, context.region("body")
    if body is None or region is None or body.kind not in ("cond", "while_loop", "scan"):
        return
    if isinstance(changed, values.Opaque):  # that may be a tensor
        return
    if isinstance(changed, values.Mutable) and not context.is_made_during(changed, region):
        target = dotted_name(context.node) or owner_name(context.node)
        context.report(
            context.node,
            f"a function under `{body.operator}` changes something that outlives it",
            help=f"return the value, and change {ticked(target, 'it')} after `{body.operator}`",
            witness="outer_object",
        )


@rule.traced()
def check_store(
    store: events.AttributeStore | events.ItemStore | events.VariableStore, context: Context
) -> None:
    _check_outer(store.owner, context)


@rule.traced("list.append", "list.extend")
def check_append(call: events.LibraryCall, context: Context) -> None:
    _check_outer(call.receiver, context)
