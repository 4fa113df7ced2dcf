from dynamolint.api import (
    TRACEABLE_NUMPY,
    Context,
    Rule,
    constant_of,
    events,
    library_name,
    options_of,
    probed,
    untraceable,
    values,
)

rule = Rule()

# The nearest operator of torch, where that has another name.
_COUNTERPARTS = {
    "argpartition": "topk",
    "partition": "topk",
    "digitize": "bucketize",
    "array_equal": "eq",
    "interp": "searchsorted` and `torch.lerp",
    "lexsort": "argsort` with `stable=True",
    "piecewise": "where",
    "putmask": "where",
    "select": "where",
    "vectorize": "vmap",
    "apply_along_axis": "vmap",
}
# torch has these under the same name, and compiles them.
_NAMESAKES = ("isin", "nanmean", "nanmedian", "nansum", "frexp", "unravel_index")


def _help(what: str) -> str:
    verb = what.strip("`").removeprefix("numpy.")
    if verb.startswith(("load", "save", "genfromtxt")):
        return "read and write files outside the compiled call"
    if verb.startswith("random."):
        return "draw with torch's own generators, or outside the compiled call"
    counterpart = verb if verb in _NAMESAKES else _COUNTERPARTS.get(verb)
    means = f"`torch.{counterpart}`" if counterpart else "torch's own operators"
    return f"use {means}, or compute it outside the compiled call"


def _report(what: str, row: str, context: Context) -> None:
    if not row or untraceable(row, context):
        context.report(
            context.node,
            f"Dynamo cannot trace {what}",
            help=_help(what),
            witness="missing_function",
            row=row,
        )


@rule.fallback("numpy.*")
def check_call(call: events.LibraryCall, context: Context) -> None:
    is_function = "()" not in call.name and not call.name.startswith("numpy.ndarray.")
    row, is_switched_off = probed(call.name), context.setting("trace_numpy") is False
    if is_function and (is_switched_off or (row is None and call.name not in TRACEABLE_NUMPY)):
        _report(f"`{call.name}`", "", context)
    elif row and not row.is_manager:
        _report(f"`{call.name}`", call.name, context)


@rule.traced("numpy.array", "numpy.asarray")
def check_contents(call: events.LibraryCall, context: Context) -> None:
    dtype = call.argument(1, "dtype")
    items = [item for one in options_of(call.argument(0), values.Series) for item in one.items]
    if (
        library_name(dtype) in ("builtins.object", "numpy.object_")
        or constant_of(dtype) == "object"
    ):
        _report("an array of objects", "array of objects", context)
    elif any(isinstance(constant_of(item), str) for item in items):
        _report("an array of strings", "array of text", context)


@rule.traced()
def check_attribute(load: events.AttributeLoad, context: Context) -> None:
    if type(load.owner) is values.Array:
        name = f"numpy.ndarray.{load.name}"
        if (row := probed(name)) and row.topic == "attribute":
            _report(f"`{name}`", name, context)


@rule.traced()
def check_index_trick(load: events.ItemLoad, context: Context) -> None:
    if type(load.owner) is values.External and load.owner.name.startswith("numpy."):
        _report(f"`{load.owner.name}`", f"{load.owner.name}[]", context)
