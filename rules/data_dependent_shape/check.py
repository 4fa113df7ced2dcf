from functools import partial

from dynamolint.api import (
    Context,
    Rule,
    constant_of,
    events,
    options_of,
    stock_layers,
    surely,
    usage,
    values,
)

from .fixes import visit_every_row
from .help import for_one_hot, for_repeats, for_selection

rule = Rule()

_SELECTIONS = ("nonzero", "argwhere", "masked_select", "unique", "unique_consecutive", "bincount")
_NEVER_CAPTURED = ("one_hot", "ctc_loss", "least_squares")
_CTC_HELP = "compute this loss outside the compiled call"


def _report(call: events.LibraryCall, witness: str, help: str, context: Context) -> None:
    if witness in _NEVER_CAPTURED or not context.flag("capture_dynamic_output_shape_ops"):
        message = f"the shape of the result of `{call.verb}` depends on the data"
        fix = partial(visit_every_row, context.node) if witness == "selection" else None
        context.report(context.node, message, help=help, witness=witness, fix=fix)


@rule.traced(*(f"torch.{owner}{verb}" for owner in ("", "Tensor.") for verb in _SELECTIONS))
def check_selection(call: events.LibraryCall, context: Context) -> None:
    _report(call, "selection", for_selection(call, context), context)


@rule.traced("torch.where")
def check_where(call: events.LibraryCall, context: Context) -> None:
    if len(call.operands) == 1 and call.arguments.more_positional is None:
        _report(call, "selection", for_selection(call, context), context)


@rule.traced("torch.repeat_interleave", "torch.Tensor.repeat_interleave")
def check_repeats(call: events.LibraryCall, context: Context) -> None:
    is_function = call.receiver is None
    repeats = call.arguments.get(int(is_function), "repeats") or call.argument(0)
    if surely(repeats, values.Tensor) and "output_size" not in call.arguments.keywords:
        _report(call, "repeat_interleave", for_repeats(context), context)


@rule.traced("torch.nn.functional.one_hot")
def check_one_hot(call: events.LibraryCall, context: Context) -> None:
    classes = call.arguments.get(1, "num_classes")
    if classes is None or constant_of(classes) == -1:
        _report(call, "one_hot", for_one_hot(call, context), context)


@rule.traced("torch.nn.functional.ctc_loss", "torch.ctc_loss")
def check_ctc_loss(call: events.LibraryCall, context: Context) -> None:
    if not options_of(call.arguments.get(2, "input_lengths"), values.Series):
        _report(call, "ctc_loss", _CTC_HELP, context)


@rule.traced()
def check_ctc_layer(call: events.ModuleCall, context: Context) -> None:
    lengths = call.arguments.get(2, "input_lengths")
    if "torch.nn.CTCLoss" in stock_layers(call.module) and not options_of(lengths, values.Series):
        message = "the shapes inside `nn.CTCLoss` depend on the data"
        context.report(context.node, message, help=_CTC_HELP, witness="ctc_loss")


@rule.traced("torch.combinations")
def check_combinations(call: events.LibraryCall, context: Context) -> None:
    _report(call, "combinations", "index with `torch.triu_indices`", context)


@rule.traced("torch.linalg.lstsq")
def check_least_squares(call: events.LibraryCall, context: Context) -> None:
    _report(call, "least_squares", "multiply by `torch.linalg.pinv`", context)


@rule.traced(
    *(f"numpy.{verb}" for verb in ("nonzero", "flatnonzero", "argwhere", "unique", "bincount")),
    "numpy.ndarray.nonzero",
    "numpy.where",
)
def check_numpy(call: events.LibraryCall, context: Context) -> None:
    if call.verb != "where" or len(call.operands) == 1:
        _report(
            call,
            "numpy_selection",
            f"select before the compiled call, or {usage.CAPTURE_SHAPES}",
            context,
        )
