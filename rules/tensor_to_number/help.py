import libcst as cst

from dynamolint.api import (
    Context,
    dotted_name,
    events,
    help_for_branch,
    surely,
    usage,
    values,
    walk,
)

from .fixes import plain_form

_KEEPING = ("append", "extend", "update", "log", "add_scalar")
_SIZING = ("max", "amax")


def _tensor(call: events.LibraryCall, context: Context) -> str:
    subject = usage.subject_of(context.node, is_method=call.receiver is not None)
    return usage.named(subject, context, "the tensor")


def for_number(call: events.LibraryCall, context: Context) -> str:
    """The flag is offered only where nothing in the function needs the number's very value."""
    node, tensor = context.node, _tensor(call, context)
    target = usage.target_of(node, context)
    name = usage.named(target if isinstance(target, cst.Name) else None, context, "the number")
    if plain_form(context):
        return "multiply the numbers with `math.prod`, which needs no tensor"
    if branch := usage.decided_by(node, context):
        return help_for_branch(branch, context)
    is_needed = usage.is_looped_over(node, context) or usage.branch_on(node, context) is not None
    flag = f", or {usage.CAPTURE_NUMBERS}" * (call.verb != "bool" and not is_needed)
    if usage.is_parameter(target, context) and dotted_name(target) not in map(
        dotted_name, walk(node)
    ):
        return f"have the callers pass {name}, so that it is not read from {tensor}{flag}"
    if is_needed:
        return f"control flow needs {name}, so compute it before the compiled call and pass it in"
    is_largest = any(usage.verb_of(part) in _SIZING for part in walk(node))
    if call.verb == "int" or (is_largest and target and not _is_beside_tensor(node, context)):
        return f"if {name} is a size or an index, pass it into the compiled call{flag}"
    is_stored = isinstance(target, cst.Subscript | cst.Attribute) or any(
        isinstance(one, cst.Dict) or usage.verb_of(one) in _KEEPING
        for one in usage.holders(node, context)
    )
    if is_stored:
        return f"store {tensor} detached, and convert it after the compiled call"
    return f"detach {tensor} in place of converting it, and go on computing with that{flag}"


def _is_beside_tensor(node: cst.CSTNode, context: Context) -> bool:
    holder = context.parent(node)
    return isinstance(holder, cst.BinaryOperation) and isinstance(
        holder.operator, cst.Multiply | cst.Divide
    )


def for_list(call: events.LibraryCall, context: Context, *, is_float: bool) -> str:
    node, tensor = context.node, _tensor(call, context)
    is_for_split = "split" in usage.verb_of(usage.call_around(node, context))
    if plain_form(context):
        return "count with `list(range(...))`, which needs no tensor"
    if usage.is_looped_over(node, context) and not is_for_split:
        return (
            f"replace the loop over {tensor} by operators on all of it, "
            "or run it outside the compiled call"
        )
    if is_float:
        return f"index {tensor} itself, or convert it after the compiled call"
    return (
        f"pass the values of {tensor} into the compiled call as Python ints, "
        f"or {usage.CAPTURE_NUMBERS}"
    )


def for_numpy(call: events.LibraryCall, context: Context) -> str:
    parts = usage.sources(context.node, context)
    for part in parts:
        if isinstance(part, cst.Attribute) and surely(context.value(part), values.Array):
            return f"convert `{context.code(part)}` with `int()` or `float()` where it is set"
    if call.verb == "tolist":
        return f"compute {_tensor(call, context)} outside the compiled call"
    if any("random" in (dotted_name(part) or "").split(".") for part in parts):
        return (
            "draw it with `torch.rand` and keep it a tensor, or draw it outside the compiled call"
        )
    return (
        f"compute {_tensor(call, context)} with `math` in place of NumPy, "
        "or outside the compiled call"
    )


def for_math(call: events.LibraryCall, context: Context) -> str:
    tensor = _tensor(call, context)
    if call.verb in ("ceil", "floor", "trunc"):
        return (
            f"if {tensor} stands for a size, compute it from Python ints; "
            f"otherwise use `torch.{call.verb}`"
        )
    return f"apply `torch.{call.verb}`, or another operator of torch, to {tensor}"


def for_argument(call: events.LibraryCall) -> str:
    if call.verb in ("clamp", "clip"):
        return "make both bounds tensors, or clamp in two calls"
    if "fill" in call.verb or "full" in call.verb:
        return "fill in the tensor with `torch.where`, or by expanding it"
    return f"pass `{call.verb}` a Python number, or apply the tensor in plain arithmetic"
