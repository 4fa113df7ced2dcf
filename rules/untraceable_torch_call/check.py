from dataclasses import dataclass, field

import libcst as cst

from dynamolint.api import (
    GRADIENT_MODE,
    Context,
    Rule,
    constant_of,
    events,
    facts,
    surely,
    truth,
    untraceable,
    values,
)

rule = Rule()

_USE_RESULT = "leave `out` out, and use the result"


def _report(row: str, message: str, context: Context, help: str = "") -> None:
    if untraceable(row, context):
        help = help or f"move `{context.code()}` to the caller, or skip it when `is_compiling()`"
        context.report(context.node, message, help=help, witness="probed_call", row=row)


@rule.fallback("torch.*")
def check_call(call: events.LibraryCall, context: Context) -> None:
    row = untraceable(call, context)
    if row is None or row.is_manager or row.topic:
        return
    # Other libraries have methods of the same names, which the analysis takes for a module's.
    if not call.name.startswith("torch.nn.Module.") or isinstance(call.receiver, values.Instance):
        name = call.name.removeprefix("torch.Tensor.").removeprefix("torch.nn.Module.")
        _report(call.name, f"Dynamo cannot trace `{name}`", context)


@rule.traced()
def check_attribute(load: events.AttributeLoad, context: Context) -> None:
    owner = load.owner
    if type(owner) is not values.Tensor:
        return
    if load.name == "grad_fn":
        mode = context.switch(GRADIENT_MODE)
        if facts.INTERMEDIATE.of(owner) and (mode is None or truth(mode.value) is not False):
            message = "Dynamo cannot read the `grad_fn` of a tensor that needs a gradient"
            _report("grad_fn of a result", message, context, "ask for `requires_grad` instead")
    elif (row := untraceable(f"torch.Tensor.{load.name}", context)) and row.topic == "attribute":
        _report(f"torch.Tensor.{load.name}", f"Dynamo cannot read `{load.name}`", context)


@rule.traced("copy.copy")
def check_copy(call: events.LibraryCall, context: Context) -> None:
    if surely(call.argument(0), values.Tensor):
        message = "Dynamo cannot trace `copy.copy` of a tensor"
        _report("copy of a tensor", message, context, "use `.detach()` or `.clone()`")


@dataclass
class _Empty:
    """The tensors without elements that compiled code has made."""

    tensors: list[values.Value] = field(default_factory=list)


def _is_nothing(value: values.Value) -> bool:
    return isinstance(value, values.Series) and not value.items and value.rest is None


@rule.traced("torch.*")
def check_output(call: events.LibraryCall, context: Context) -> None:
    out = call.arguments.keywords.get("out")
    if out is None:
        if _makes_an_empty_tensor(call) and context.file_uses("out"):
            context.memory(_Empty).tensors.append(call.result)
    elif any(out is tensor for tensor in context.recall(_Empty).tensors):
        _report("empty out", f"`{call.verb}` has to resize its `out`", context, _USE_RESULT)
    elif isinstance(out, values.Tensor) and (row := _strided_form(context)):
        _report(row, f"the `out` of `{call.verb}` is not contiguous", context, _USE_RESULT)


def _makes_an_empty_tensor(call: events.LibraryCall) -> bool:
    given = call.arguments.positional
    if call.verb in ("empty", "zeros", "new_empty", "new_zeros"):
        sizes = given[0].items if given and isinstance(given[0], values.Series) else given
        return len(sizes) == 1 and constant_of(sizes[0]) == 0
    is_listed = call.verb in ("tensor", "Tensor", "FloatTensor", "LongTensor", "new", "new_tensor")
    return is_listed and all(map(_is_nothing, given)) and not call.arguments.more_positional


def _strided_form(context: Context) -> str | None:
    arguments = context.node.args if isinstance(context.node, cst.Call) else ()
    match next(
        (one.value for one in arguments if one.keyword and one.keyword.value == "out"), None
    ):
        case cst.Call(func=cst.Attribute(attr=cst.Name("t"))) | cst.Attribute(attr=cst.Name("T")):
            return "strided out"
        case cst.Subscript(
            slice=[
                cst.SubscriptElement(slice=cst.Slice(lower=None, upper=None)),
                cst.SubscriptElement(slice=cst.Index(value=cst.Integer())),
            ]
        ):
            return "column as out"
    return None
