import libcst as cst

from dynamolint.api import Context, dotted_name, usage, values, walk


def _culprit(given: values.Value | None, context: Context) -> cst.CSTNode | None:
    """Return the part of the present node that gave a value."""
    parts = [part for part in walk(context.node) if part is not context.node]
    return next((part for part in parts if context.value(part) is given), None)


def for_tensor(given: values.Value | None, witness: str, context: Context) -> str:
    node = _culprit(given, context)
    name = usage.named(node, context, "the size")
    if isinstance(node, cst.Attribute) and dotted_name(node):
        return f"keep {name} as a Python int, and not as a tensor"
    if witness == "range_bound":
        return (
            f"pass {name} into the compiled call as a Python int, "
            "or go up to a fixed bound and mask the rest"
        )
    if witness == "slice_bound":
        return (
            f"keep the full length and mask it by comparing `torch.arange` with {name}, "
            f"or {usage.CAPTURE_NUMBERS}"
        )
    return f"pass {name} into the compiled call as a Python int, or {usage.CAPTURE_NUMBERS}"


def for_numpy(given: values.Value, context: Context) -> str:
    name = usage.named(_culprit(given, context), context)
    return f"convert {name} with `int()` where it is computed, outside the compiled call"


def for_sequence(given: values.Value, context: Context) -> str:
    owner = usage.named(getattr(context.node, "value", None), context, "the items")
    index = usage.named(_culprit(given, context), context, "the index")
    if isinstance(getattr(context.parent(context.node), "func", None), cst.Subscript):
        return f"loop over all of {owner} and select by a mask, or pass {index} in as a Python int"
    return f"make one tensor of {owner}, and index that with {index}"


def for_scalar(given: values.Value, context: Context) -> str:
    index = usage.named(_culprit(given, context), context, "the index")
    return f"give {index} one dimension, with `[None]` or `keepdim=True`"
