import libcst as cst

from dynamolint.api import Context, help_for_branch, usage, walk


def for_truth(context: Context) -> str:
    node = context.node
    if branch := usage.decided_by(node, context):
        return help_for_branch(branch, context)
    verb = usage.verb_of(node)
    if verb in ("sorted", "sort"):
        return "stack the keys into one tensor, and order the items with its `argsort`"
    if verb in ("any", "all", "min", "max"):
        return f"stack the items into one tensor, and use its own `.{verb}()`"
    if verb in ("equal", "allclose"):
        compared = "torch.isclose(a, b)" if verb == "allclose" else "(a == b)"
        return f"keep the outcome as a tensor, with `{compared}.all()`"
    if isinstance(node, cst.Comparison) and isinstance(
        node.comparisons[0].operator, cst.In | cst.NotIn
    ):
        return (
            f"compare {usage.named(node.comparisons[0].comparator, context, 'the tensor')} with "
            "`==`, and keep `.any()` of that as a tensor"
        )
    if any(isinstance(one, cst.CompIf) for one in usage.holders(node, context)):
        return "keep all the items, and give those that fail the test a weight of zero"
    if branch := usage.branch_on(node, context):
        return help_for_branch(branch, context)
    return (
        f"combine {usage.named(node, context)} with `&`, `|` and `~`, or choose with `torch.where`"
    )


def for_numpy(context: Context) -> str:
    name = usage.named(context.node, context, "the condition")
    parts = usage.sources(context.node, context)
    if any(usage.verb_of(part) in ("numpy", "tolist") for part in parts):
        return for_truth(context)
    if any(usage.verb_of(part) in ("any", "all", "max", "min") for part in walk(context.node)):
        return f"run the NumPy code that leads to {name} outside the compiled call"
    return f"compute {name} with `math` or plain Python numbers, or outside the compiled call"
