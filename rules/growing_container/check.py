from dynamolint.api import Context, Rule, events, owner_name, ticked, values

rule = Rule()

_LIST_GROWS = "a list that outlives the compiled call grows, so each call is compiled anew"


def _add_outside(name: str | None) -> str:
    container = ticked(name, "the container")
    return f"add to {container} in the caller, or make it a tensor of fixed size and fill that"


def _is_lasting(held: values.Mutable, context: Context) -> bool:
    """Whether the next call meets this container again, with what the present one added."""
    is_old = context.outlives_call(held) and not context.is_new_for_call(held)
    return is_old and context.region("hook") is None


@rule.traced("list.append", "list.extend", "list.insert")
def check_growth(call: events.LibraryCall, context: Context) -> None:
    held = call.receiver
    if isinstance(held, values.Series) and held.kind == "list" and _is_lasting(held, context):
        context.report(
            context.node,
            _LIST_GROWS,
            help=_add_outside(owner_name(context.node)),
            witness="list",
            unless=lambda: held.is_emptied,
        )


@rule.traced()
def check_new_key(store: events.ItemStore, context: Context) -> None:
    key, table = store.index, store.owner
    if not isinstance(key, values.Scalar) or not isinstance(table, values.Table):
        return
    is_new = key.origin == "length" or (key.varies is not None and key.varies.is_running)
    if is_new and _is_lasting(table, context):
        context.report(
            context.node,
            "a dict that outlives the compiled call grows, so each call is compiled anew",
            help=_add_outside(owner_name(context.node)),
            witness="dict",
        )


@rule.eager("list.append")
def note_growth(call: events.LibraryCall, context: Context) -> None:
    if isinstance(call.receiver, values.Series) and context.has_wrappers:
        context.mark(call.receiver, "grows", context.site)


@rule.eager()
def check_argument(call: events.CompiledCall, context: Context) -> None:
    loops = call.invocation.loops
    for given in call.arguments.values() if loops else ():
        if isinstance(given, values.Series) and not context.is_made_during(given, loops[-1]):
            site = context.marks.pop(given, {}).get("grows")
            seen = context.memory(set[tuple[values.Value, values.Loop]])
            # It must have grown between two calls in one loop.
            if site and (given, loops[-1]) in seen and not given.is_emptied:
                context.report(
                    context.node,
                    "this list is longer on each call, so each call is compiled anew",
                    help=f"stack {ticked(owner_name(site.node), 'it')} into a tensor in the caller",
                    witness="argument",
                    wrapper=call.invocation.wrapper,
                    via=(site, "grows"),
                )
            seen.add((given, loops[-1]))


@rule.traced()
def check_concatenation(store: events.AttributeStore, context: Context) -> None:
    owner, is_list = store.owner, isinstance(store.value, values.Series)
    if (
        store.is_update
        and is_list
        and isinstance(owner, values.Object)
        and _is_lasting(owner, context)
    ):
        context.report(context.node, _LIST_GROWS, help=_add_outside(context.code()), witness="list")
