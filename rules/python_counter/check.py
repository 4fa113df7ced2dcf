from dynamolint.api import Context, Rule, events, is_module, number_kind, values

from .arithmetic import has_default_settings, is_only_in_tensor_arithmetic

rule = Rule()


def _help(witness: str, context: Context) -> str:
    name = f"`{context.code()}`"
    if witness == "on_module":
        return f"make {name} a buffer, or set `torch._dynamo.config.allow_unspec_int_on_nn_module`"
    holder = "a buffer" if witness.startswith("float") else "a tensor"
    return f"make {name} {holder}, or change it in the caller"


def _report(witness: str, context: Context) -> None:
    if context.region("hook") is None:  # in a hook, the line to change is its registration
        context.report(
            context.node,
            f"`{context.code()}` is a Python number that changes, so each call is compiled anew",
            help=_help(witness, context),
            witness=witness,
        )


@rule.traced()
def check_attribute(store: events.AttributeStore, context: Context) -> None:
    if not store.is_update or not context.outlives_call(store.owner):
        return
    kind = number_kind(store.value)
    if kind == "int" and is_module(store.owner) and context.flag("allow_unspec_int_on_nn_module"):
        return
    if kind and is_module(store.owner):
        _report("on_module" if kind == "int" else "float_beside_tensors", context)
        if kind == "float" and context.region("hook") is None and has_default_settings(context):
            context.report(
                context.node,
                f"`{context.code()}` is a Python float that changes, "
                "and Inductor goes on computing with an old value",
                help=_help("float_on_module", context),
                witness="float_on_module",
                unless=lambda: not is_only_in_tensor_arithmetic(store, context),
            )
    elif kind == "int" and isinstance(store.owner, values.Class):
        _report("in_global", context)


@rule.traced()
def check_item(store: events.ItemStore, context: Context) -> None:
    table = store.owner
    if not (store.is_update and isinstance(table, values.Table) and context.outlives_call(table)):
        return
    if number_kind(store.value) == "int" and not context.is_new_for_call(table):
        _report("in_dict", context)


@rule.traced()
def check_global(store: events.VariableStore, context: Context) -> None:
    if store.is_update and number_kind(store.value) == "int" and store.is_global:
        _report("in_global", context)
