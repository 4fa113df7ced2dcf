from functools import partial

from dynamolint.api import Context, Rule, argument_name, events, is_module, surely, ticked, values

from .fixes import as_clone

rule = Rule()


def _holds_data(given: values.Value, context: Context) -> bool:
    """Whether there is a tensor or a module in it, however deep."""
    parts, seen = list(given.options), set()
    for part in parts:
        if isinstance(part, values.Tensor) or is_module(part):
            return True
        if id(part) not in seen:
            seen.add(id(part))
            parts += [one for held in _held_by(part, context) if held for one in held.options]
    return False


def _held_by(value: values.Value, context: Context) -> list[values.Value | None]:
    match value:
        case values.Series():
            return [*value.items, value.rest]
        case values.Table():
            return [*value.entries.values(), value.rest]
        case values.Instance():
            return [value.contents, *(context.attribute(value, name) for name in value.attributes)]
    return []


def _help(given: values.Value, name: str | None) -> str:
    if surely(given, values.Tensor):
        return f"use `{name or ''}.detach().clone()`"
    if is_module(given):
        return f"copy {ticked(name, 'the module')} before the compiled call, as in `__init__`"
    return f"rebuild {ticked(name, 'it')} with a comprehension, and `.clone()` its tensors"


@rule.traced("copy.deepcopy")
def check_copy(call: events.LibraryCall, context: Context) -> None:
    has_data = _holds_data(call.argument(0), context)
    context.report(
        context.node,
        "`copy.deepcopy` is called in compiled code",
        help=_help(call.argument(0), argument_name(context.node)),
        fix=partial(as_clone, context),
        witness="tensor" if has_data else "container",
    )
