import libcst as cst

from dynamolint.api import Context, events, usage

_REDUCING = ("sum", "mean", "max", "min")


def _subject(call: events.LibraryCall, context: Context, otherwise: str) -> str:
    subject = usage.subject_of(context.node, is_method=call.receiver is not None)
    return usage.named(subject, context, otherwise)


def for_selection(call: events.LibraryCall, context: Context) -> str:
    node, target = context.node, usage.target_of(context.node, context)
    result = usage.named(
        target if isinstance(target, cst.Name | cst.Tuple) else None, context, "the result"
    )
    subject = _subject(call, context, "the tensor")
    if usage.is_looped_over(node, context):
        return f"loop over all the candidates in place of {result}, even those that get nothing"
    if call.verb == "bincount":
        return (
            f"count {subject} into a fixed number of bins with `index_add`, "
            f"or {usage.CAPTURE_SHAPES}"
        )
    holder = context.parent(node)
    is_reduced = isinstance(holder, cst.Attribute) and holder.attr.value in _REDUCING
    if call.verb == "masked_select" and is_reduced:
        return (
            f"reduce all of {subject}, with a neutral value from `torch.where` in place of the rest"
        )
    if usage.branch_on(node, context):
        return f"a branch depends on {result}, so compute that before the compiled call"
    if call.verb in ("nonzero", "argwhere", "where"):
        return (
            f"{usage.CAPTURE_SHAPES} to keep the indices of {subject} in the graph, "
            "or pad them with `torch.nonzero_static`"
        )
    return (
        f"{usage.CAPTURE_SHAPES} to keep {result} in the graph, "
        "or compute it before the compiled call"
    )


def for_repeats(context: Context) -> str:
    target = usage.target_of(context.node, context)
    result = usage.named(target if isinstance(target, cst.Name) else None, context, "the result")
    return f"pass the length of {result} as `output_size`, or {usage.CAPTURE_SHAPES}"


def for_one_hot(call: events.LibraryCall, context: Context) -> str:
    return (
        f"pass `num_classes`, so that it is not read from {_subject(call, context, 'the labels')}"
    )
