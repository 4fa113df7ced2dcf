from dynamolint.api import Context, Rule, constant_of, events, options_of, surely, values

rule = Rule()

_SELECTIONS = ("nonzero", "argwhere", "masked_select", "unique", "unique_consecutive", "bincount")


def _report(call: events.LibraryCall, witness: str, help: str, context: Context) -> None:
    if witness in ("one_hot", "ctc_loss") or not context.flag("capture_dynamic_output_shape_ops"):
        message = f"the shape of the result of `{call.verb}` depends on the data"
        context.report(context.node, message, help=help, witness=witness)


@rule.traced(*(f"torch.{owner}{verb}" for owner in ("", "Tensor.") for verb in _SELECTIONS))
def check_selection(call: events.LibraryCall, context: Context) -> None:
    _report(call, "selection", "keep the full shape, and mask with `torch.where`", context)


@rule.traced("torch.where")
def check_where(call: events.LibraryCall, context: Context) -> None:
    if len(call.operands) == 1 and call.arguments.more_positional is None:
        _report(
            call, "selection", "use `torch.where(condition, a, b)`, which keeps the shape", context
        )


@rule.traced("torch.repeat_interleave", "torch.Tensor.repeat_interleave")
def check_repeats(call: events.LibraryCall, context: Context) -> None:
    is_function = call.receiver is None
    repeats = call.arguments.get(int(is_function), "repeats") or call.argument(0)
    if surely(repeats, values.Tensor) and "output_size" not in call.arguments.keywords:
        _report(call, "repeat_interleave", "pass `output_size`, or repeat by a Python int", context)


@rule.traced("torch.nn.functional.one_hot")
def check_one_hot(call: events.LibraryCall, context: Context) -> None:
    classes = call.arguments.get(1, "num_classes")
    if classes is None or constant_of(classes) == -1:
        _report(call, "one_hot", "pass `num_classes`", context)


@rule.traced("torch.nn.functional.ctc_loss", "torch.ctc_loss")
def check_ctc_loss(call: events.LibraryCall, context: Context) -> None:
    if not options_of(call.arguments.get(2, "input_lengths"), values.Series):
        _report(call, "ctc_loss", "compute this loss outside the compiled call", context)
