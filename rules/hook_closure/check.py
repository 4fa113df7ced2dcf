from dynamolint.api import (
    Context,
    Rule,
    captured_by,
    events,
    facts,
    is_module,
    number_kind,
    options_of,
    values,
)

rule = Rule(warns_on_old_releases=True)

_RETURN_IT = "return the value from `forward`, and collect it outside the compiled call"
_COUNT_OUTSIDE = "count in the caller, outside the compiled call"
_GROWING = ("append", "extend", "insert", "appendleft")


def _held_state(function: values.Value) -> dict[str, values.Value]:
    """Return the modules and containers that a hook carries with it, by name."""
    held: dict[str, values.Value] = {}
    if isinstance(function, values.Bound):
        held = {"self": function.receiver}
    elif isinstance(function, values.Instance):
        held = {"self": function}
    elif isinstance(function, values.Partial):
        named = dict(enumerate(function.arguments.positional)) | function.arguments.keywords
        held = {f"argument {name}": value for name, value in named.items()}
        held |= _held_state(function.function)
    elif isinstance(function, values.Function):
        held = captured_by(function)
    return {name: value for name, value in held.items() if any(map(_is_state, value.options))}


def _is_state(value: values.Value) -> bool:
    if isinstance(value, values.Series):
        return value.kind != "tuple"
    return is_module(value) or isinstance(value, values.Table | values.Instance | values.Tensor)


@rule.traced()
def check_closure(call: events.HookCall, context: Context) -> None:
    hook = call.hook
    names = [name for option in hook.function.options for name in _held_state(option)]
    if names and hook.kind != "backward" and not call.is_late:
        message = f"a hook that runs in compiled code closes over `{names[0]}`"
        context.report(hook.site, message, help=_RETURN_IT, witness="closed_over_state")


def _running_hook(changed: values.Value, context: Context) -> values.Hook | None:
    """Return the hook that is running, if what it changes outlives the compiled call."""
    region = context.region("hook")
    if region is None or not isinstance(region.subject, values.Hook):
        return None
    return region.subject if any(map(context.outlives_call, changed.options)) else None


@rule.traced(*(f"{owner}.{verb}" for owner in ("list", "?") for verb in _GROWING))
def check_growth(call: events.LibraryCall, context: Context) -> None:
    receiver = call.receiver or values.UNKNOWN
    hook = _running_hook(receiver, context)
    if hook is None:
        return
    is_closure = _held_state(hook.function) and not isinstance(hook.function, values.Partial)
    witness = "growing_closure" if is_closure else "growing_global"
    message = "a hook that runs in compiled code appends to a list that it closes over"
    context.report(
        hook.site,
        message,
        help=_RETURN_IT,
        witness=witness,
        unless=lambda: isinstance(receiver, values.Series) and receiver.is_emptied,
    )


@rule.traced()
def check_counter(
    store: events.AttributeStore | events.ItemStore | events.VariableStore, context: Context
) -> None:
    hook = _running_hook(store.owner, context)
    if hook is None:
        return
    if store.is_update and number_kind(store.value):
        is_attribute = isinstance(store, events.AttributeStore)
        context.report(
            hook.site,
            f"a hook that runs in compiled code counts in `{context.code()}`",
            help=_COUNT_OUTSIDE,
            witness="counter_on_object" if is_attribute else "counter_in_variable",
        )
    elif isinstance(store, events.ItemStore) and _is_numbered(store):
        context.report(
            hook.site,
            "a hook that runs in compiled code adds a key to a table that it closes over",
            help="run the hook on the uncompiled module, and remove it before compiling",
            witness="numbered_keys",
        )


def _is_numbered(store: events.ItemStore) -> bool:
    """A key that is made from the size of its table is new on every call."""
    return any(key.origin == "length" for key in options_of(store.index, values.Scalar))


@rule.eager("torchsummary.summary", "torchsummary.*.summary", "torchsummary.summary_string")
def check_summary(call: events.LibraryCall, context: Context) -> None:
    for model in call.argument(0, "model").options:
        wrapper = facts.COMPILED_IN_PLACE.of(model) if isinstance(model, values.Object) else model
        if isinstance(wrapper, values.Compiled):
            context.report(
                context.node,
                "`summary` puts hooks that close over its table on a compiled model",
                help="summarise the model before compiling it, or pass `model._orig_mod`",
                witness="closed_over_state",
                wrapper=wrapper,
            )
