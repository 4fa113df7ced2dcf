from functools import partial

from dynamolint.api import Context, Rule, events, surely, values, without_numpy

from .fixes import keep_tensor

rule = Rule()

_KEEP_TENSOR = "keep it as a tensor of one element, or convert it outside the compiled call"


def _report(
    call: events.LibraryCall, what: str, witness: str, context: Context, help: str = _KEEP_TENSOR
) -> None:
    is_capturable = witness in ("item", "list_of_integers")
    if not (is_capturable and context.flag("capture_scalar_outputs")):
        context.report(
            context.node,
            f"{what} copies the value of a tensor to Python",
            help=help,
            witness=witness,
            fix=partial(keep_tensor, call, context),
        )


@rule.traced("torch.Tensor.item")
def check_item(call: events.LibraryCall, context: Context) -> None:
    _report(call, "`.item()`", "item", context)


@rule.traced("torch.Tensor.tolist")
def check_list(call: events.LibraryCall, context: Context) -> None:
    is_float = isinstance(call.receiver, values.Tensor) and call.receiver.dtype == "float"
    help = "index the tensor itself, or convert it outside the compiled call"
    _report(
        call, "`.tolist()`", "list_of_floats" if is_float else "list_of_integers", context, help
    )


@rule.traced("builtins.int", "builtins.float", "builtins.bool")
def check_cast(call: events.LibraryCall, context: Context) -> None:
    if surely(call.argument(0), values.Tensor):
        _report(call, f"`{call.verb}()`", "truth_value" if call.verb == "bool" else "item", context)


@rule.traced(
    "builtins.int", "builtins.float", "math.*", "numpy.ndarray.item", "numpy.ndarray.tolist"
)
def check_numpy(call: events.LibraryCall, context: Context) -> None:
    arrays = surely(call.receiver or call.argument(0), values.Array)
    if any(not array.is_constant for array in arrays) and not context.flag(
        "capture_scalar_outputs"
    ):
        context.report(
            context.node,
            f"Dynamo treats NumPy values as tensors, and `{call.verb}` copies one to Python",
            help="use `math` in place of NumPy, or convert it outside the compiled call",
            witness="numpy_number",
            fix=partial(without_numpy, call.argument(0), context),
        )


@rule.traced("math.*")
def check_math(call: events.LibraryCall, context: Context) -> None:
    if call.verb != "prod" and surely(call.argument(0), values.Tensor):
        help = f"use `torch.{call.verb}`, or another operator of torch"
        _report(call, f"`math.{call.verb}`", "math_function", context, help)


@rule.traced("builtins.str", "builtins.repr")
def check_text(call: events.LibraryCall, context: Context) -> None:
    if isinstance(call.argument(0), values.Tensor):
        _report(
            call, f"`{call.verb}()`", "text", context, "return the tensor, and format it outside"
        )
