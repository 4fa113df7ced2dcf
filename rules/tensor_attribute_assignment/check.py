from dynamolint.api import (
    TENSOR_ATTRIBUTES,
    Context,
    Rule,
    Site,
    events,
    facts,
    is_callable,
    options_of,
    values,
)

rule = Rule(warns_on_old_releases=True)

_CALL_DIRECTLY = "call the function directly, and pass the tensor to it"


def _holder(tensor: values.Value) -> str:
    tensors = options_of(tensor, values.Tensor)
    if not any(facts.INTERMEDIATE.of(one) for one in tensors):
        return "input"
    return "new_parameter" if all(facts.PARAMETER.of(one) for one in tensors) else "intermediate"


def _report_store(context: Context, at: Site, name: str, witness: str, help: str) -> None:
    what = "an attribute" if name == "[]" else f"attribute `{name}`"
    context.report(at, f"{what} is set on a tensor in compiled code", help=help, witness=witness)


@rule.traced()
def check_store(store: events.AttributeStore, context: Context) -> None:
    if options_of(store.owner, values.Tensor) and store.name not in TENSOR_ATTRIBUTES:
        witness = f"value_on_{_holder(store.owner)}"
        value = "the value" if store.name == "[]" else f"`{store.name}`"
        help = f"keep {value} in a variable, or return it beside the tensor"
        _report_store(context, context.site, store.name, witness, help)


@rule.traced()
def check_load(load: events.AttributeLoad, context: Context) -> None:
    attachments = context.attachments(load.name)
    if not attachments or not options_of(load.owner, values.Tensor):
        return
    for value, tensor, site, is_traced in attachments:
        is_function = any(map(is_callable, value.options))
        if is_traced and is_function:
            _report_store(
                context, site, load.name, f"callable_on_{_holder(tensor)}", _CALL_DIRECTLY
            )
        elif is_function:
            message = f"callable `{load.name}` is attached to a tensor, and compiled code calls it"
            context.report(site, message, help=_CALL_DIRECTLY, witness="callable_set_outside")
        elif not is_traced:
            context.report(
                site,
                f"attribute `{load.name}` is set on a tensor, and compiled code reads it",
                help=f"keep `{load.name}` on the module, or pass it as an argument",
                witness="value_set_outside",
            )
