import re
from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    arguments_at,
    constant_of,
    events,
    facts,
    number_kind,
    operator,
    surely,
    values,
    without_numpy,
)

from .fixes import keep_tensor
from .help import for_argument, for_list, for_math, for_number, for_numpy

rule = Rule()

_NUMBER_FIELD = re.compile(r"%[-+ #\d.]*[dieEfgG]")
# Dynamo rewrites these, or they are written in Python, so that a tensor stays one.
_TAKING_TENSORS_TOO = frozenset(
    {"full", "add_", "addcmul_", "addcdiv", "addcdiv_", "normalize", "local_response_norm"}
)


def _report(
    call: events.LibraryCall, what: str, witness: str, context: Context, help: str = ""
) -> None:
    is_capturable = witness in ("item", "list_of_integers")
    if not (is_capturable and context.flag("capture_scalar_outputs")):
        context.report(
            context.node,
            f"{what} copies the value of a tensor to Python",
            help=help or for_number(call, context),
            witness=witness,
            fix=partial(keep_tensor, call, context),
        )


@rule.traced("torch.Tensor.item")
def check_item(call: events.LibraryCall, context: Context) -> None:
    _report(call, "`.item()`", "item", context)


@rule.traced("torch.Tensor.tolist")
def check_list(call: events.LibraryCall, context: Context) -> None:
    is_float = isinstance(call.receiver, values.Tensor) and call.receiver.dtype == "float"
    help = for_list(call, context, is_float=is_float)
    _report(
        call, "`.tolist()`", "list_of_floats" if is_float else "list_of_integers", context, help
    )


@rule.traced("builtins.int", "builtins.float", "builtins.bool")
def check_cast(call: events.LibraryCall, context: Context) -> None:
    if surely(call.argument(0), values.Tensor):
        _report(call, f"`{call.verb}()`", "truth_value" if call.verb == "bool" else "item", context)


def _is_known_number(array: values.Array, call: events.LibraryCall) -> bool:
    """Dynamo knows the floats that it saw being computed, and guards on those that it is given."""
    form = facts.ARRAY_FORM.of(array)
    if facts.REMEMBERED.of(array):
        return not (form and form.kind == "int")
    is_given = form is not None and form.is_kept and (form.dimensions, form.kind) == (0, "float")
    return is_given and not call.name.startswith("math.")


@rule.traced("builtins.round")
def check_rounding(call: events.LibraryCall, context: Context) -> None:
    if surely(call.argument(0), values.Array):
        message = "Dynamo cannot apply `round` to a NumPy number"
        help = "use `math` in place of NumPy, or round it outside the compiled call"
        context.report(context.node, message, help=help, witness="numpy_round")


@rule.traced(
    "builtins.int", "builtins.float", "math.*", "numpy.ndarray.item", "numpy.ndarray.tolist"
)
def check_numpy(call: events.LibraryCall, context: Context) -> None:
    arrays = surely(call.receiver or call.argument(0), values.Array)
    is_read = not all(_is_known_number(array, call) for array in arrays)
    if is_read and not context.flag("capture_scalar_outputs"):
        context.report(
            context.node,
            f"Dynamo treats NumPy values as tensors, and `{call.verb}` copies one to Python",
            help=for_numpy(call, context),
            witness="numpy_number",
            fix=partial(without_numpy, call.argument(0), context),
        )


@rule.traced("math.*")
def check_math(call: events.LibraryCall, context: Context) -> None:
    if call.verb != "prod" and surely(call.argument(0), values.Tensor):
        help = for_math(call, context)
        _report(call, f"`math.{call.verb}`", "math_function", context, help)


@rule.traced("builtins.str", "builtins.repr")
def check_text(call: events.LibraryCall, context: Context) -> None:
    if isinstance(call.argument(0), values.Tensor):
        _report(
            call, f"`{call.verb}()`", "text", context, "return the tensor, and format it outside"
        )


@rule.traced("torch.*")
def check_argument(call: events.LibraryCall, context: Context) -> None:
    described = operator(call.name)
    if described is None or not described.floats or call.verb in _TAKING_TENSORS_TOO:
        return
    given = arguments_at(call, described.floats)
    if call.verb in ("clamp", "clip") and not any(map(number_kind, given)):
        return  # it takes two tensors, or two numbers
    tensors = [tensor for value in given for tensor in surely(value, values.Tensor)]
    if any(tensor.dtype != "int" and not facts.REMEMBERED.of(tensor) for tensor in tensors):
        context.report(
            context.node,
            f"`{call.verb}` takes a Python number here, and so reads the value of a tensor",
            help=for_argument(call),
            witness="number_argument",
        )


@rule.traced()
def check_percent(node: cst.BinaryOperation, context: Context) -> None:
    template = constant_of(context.value(node.left)) if type(node.operator) is cst.Modulo else None
    is_number = isinstance(template, str) and _NUMBER_FIELD.search(template)
    if is_number and surely(context.value(node.right), values.Tensor):
        message = "`%` copies the value of a tensor to Python"
        help = "return the tensor, and format it outside"
        context.report(node, message, help=help, witness="percent_format")
