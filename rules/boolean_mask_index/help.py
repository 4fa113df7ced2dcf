import libcst as cst

from dynamolint.api import Context, usage

_REDUCING = ("sum", "mean", "max", "min", "any", "all")


def for_mask(given: cst.CSTNode | None, context: Context, *, is_update: bool) -> str:
    node = context.node
    mask = usage.named(given, context, "the mask")
    tensor = usage.named(getattr(node, "value", None), context, "the tensor")
    if is_update:
        return f"update all of {tensor}, and keep the old values outside {mask} with `torch.where`"
    holder, call = context.parent(node), usage.call_around(node, context)
    verb = holder.attr.value if isinstance(holder, cst.Attribute) else usage.verb_of(call)
    if verb == "mean":
        return (
            f"sum all of {tensor} with zeros outside {mask}, and divide by the count of that mask"
        )
    if verb in _REDUCING:
        return f"reduce all of {tensor}, with a neutral value from `torch.where` outside {mask}"
    if verb in ("cross_entropy", "nll_loss"):
        return f"keep all the rows, and set the labels outside {mask} to `ignore_index`"
    if "loss" in verb or verb == "criterion":
        return f'compute the loss of all rows with `reduction="none"`, and average it over {mask}'
    if usage.is_looped_over(node, context):
        return (
            f"replace the loop by operators on all of {tensor}, or run it outside the compiled call"
        )
    calls = [one for one in usage.holders(node, context) if isinstance(one, cst.Call)]
    layer = next((one for one in calls if not usage.is_operator(one)), None)
    if layer is not None and call is layer and verb not in ("append", "extend"):
        callee = usage.named(layer.func, context, "the callee")
        return f"{usage.CAPTURE_SHAPES}, so that {callee} still gets only what {mask} selects"
    target = usage.target_of(node, context)
    if (
        given
        and not layer
        and isinstance(target, cst.Subscript)
        and context.code(getattr(target.slice[0].slice, "value", target)) == context.code(given)
    ):
        written = usage.named(target.value, context, "the result")
        return (
            f"compute {written} everywhere and choose by {mask} with `torch.where`, "
            f"or {usage.CAPTURE_SHAPES}"
        )
    return (
        f"{usage.CAPTURE_SHAPES} to keep the selection in the graph, "
        f"or leave {tensor} whole and apply {mask} where the result is used"
    )
