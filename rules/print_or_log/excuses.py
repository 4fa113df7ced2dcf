"""The config's sets of functions whose calls Dynamo drops, or defers until the graph has run."""

from dynamolint.api import (
    Context,
    dotted_name,
    events,
    is_unknown,
    library_name,
    values,
    walk,
)


def is_excused(call: events.LibraryCall, context: Context) -> bool:
    if any(_may_be(call, one) for one in context.listed("ignore_logging_functions")):
        return True
    deferred = context.listed("reorderable_logging_functions")
    can_wait = not _is_method(call) and not any(map(_is_compound, call.arguments.values()))
    return can_wait and any(_may_be(call, one) for one in deferred)


def can_be_deferred(call: events.LibraryCall, context: Context) -> bool:
    """Whether listing it as reorderable would surely cure this call."""
    plain = values.Tensor | values.Constant | values.Scalar
    given = [one for argument in call.arguments.positional for one in argument.options]
    is_plain = all(isinstance(one, plain) and getattr(one, "origin", "") != "data" for one in given)
    reads_data = any(dotted_name(part) in ("item", "tolist") for part in walk(context.node))
    is_listable = call.name in ("builtins.print", "warnings.warn") and not call.arguments.keywords
    return is_listable and is_plain and not reads_data


def _is_method(call: events.LibraryCall) -> bool:
    return "()." in call.name or call.name.startswith("logging.root.")


def _may_be(call: events.LibraryCall, function: values.Value) -> bool:
    if name := library_name(function):
        return name == call.name or (_is_method(call) and name.endswith(f"Logger.{call.verb}"))
    if isinstance(function, values.Opaque) and function.name not in ("", "[]"):
        return _is_method(call) and function.name == call.verb
    return is_unknown(function)


def _is_compound(argument: values.Value) -> bool:
    """Only tensors, constants and formatted strings can be kept for later."""
    is_symbol = isinstance(argument, values.Scalar) and argument.origin == "data"
    return is_symbol or isinstance(argument, values.Series | values.Table | values.Instance)
