from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    Slice,
    constant_of,
    events,
    facts,
    sizes,
    usage,
    values,
    walk,
    without_branch,
)

rule = Rule()
sizes.follow_checks(rule)

_FLAGS = {"selection": "capture_dynamic_output_shape_ops", "number": "capture_scalar_outputs"}


def _is_symbol(size: sizes.Size, context: Context) -> bool:
    """Without capturing, the graph has ended where the data decided the size."""
    if not size.is_from_data or not context.is_of_this_call(size):
        return False
    return context.fullgraph or context.flag(_FLAGS[size.origin])


def _is_check(statement: cst.CSTNode | None) -> bool:
    """Dynamo makes a check of an assert whose message is a literal."""
    return isinstance(statement, cst.Assert) and not (
        statement.msg and any(type(p) is cst.FormattedStringExpression for p in walk(statement.msg))
    )


def _may_be_known(number: values.Scalar) -> bool:
    """Dynamo knows that a selection is no longer than its source, and as long as its twin."""
    test = facts.TEST.of(number)
    if test is None:
        return False
    is_bound = test.is_other_a_size and test.operator in ("GreaterThan", "LessThanEqual")
    return is_bound or test.other.is_from_data


def _help_for_test(context: Context) -> str:
    test, branch = (
        usage.named(context.node, context, "the test"),
        usage.decided_by(context.node, context),
    )
    if branch and any(isinstance(part, cst.Raise) for part in walk(branch)):
        return f"state what must hold with `torch._check`, in place of raising on {test}"
    return (
        f"drop {test} if the code also works for an empty selection, "
        "or state its outcome with `torch._check`"
    )


@rule.traced()
def check_branch(test: events.TruthTest, context: Context) -> None:
    number = test.value
    if type(number) is not values.Scalar or number.origin == "data" or not number.facts:
        return
    size = sizes.size_of(number)
    if not _is_symbol(size, context) or size.is_derived or _may_be_known(number):
        return
    if not _is_check(test.statement) and not sizes.is_settled(size, number, context):
        context.report(
            context.node,
            f"`{context.code()}` tests a size that depends on the data",
            help=_help_for_test(context),
            witness="truth" if number.kind == "int" else "branch",
            fix=partial(without_branch, context),
        )


def _report_count(size: sizes.Size, role: str, context: Context, witness: str = "count") -> None:
    if _is_symbol(size, context) and not sizes.is_settled(size, None, context):
        context.report(
            context.node,
            f"{role} depends on the data",
            help=(
                "work on the whole tensor or on all the candidates, "
                "or state the number with `torch._check`"
            ),
            witness=witness,
        )


@rule.traced()
def check_use(use: events.SizeUse, context: Context) -> None:
    _report_count(use.size, use.role, context)


@rule.traced()
def check_index(load: events.ItemLoad, context: Context) -> None:
    held = load.owner.contents if type(load.owner) is values.Instance else load.owner
    if type(held) in (values.Series, values.Table):
        index, role = load.indices[0], "this index into a Python container"
        is_plain = type(load.owner) is values.Series and not isinstance(index, Slice)
        for number in index.items if isinstance(index, Slice) else [index]:
            _report_count(
                sizes.size_of(number), role, context, "list_index" if is_plain else "count"
            )


@rule.traced()
def check_slice(load: events.ItemLoad, context: Context) -> None:
    # The releases that this harms capture numbers only under the flag.
    if type(load.owner) is not values.Tensor or not context.flag(_FLAGS["number"]):
        return
    bounds = (bound for index in load.indices if isinstance(index, Slice) for bound in index.items)
    for size in map(sizes.size_of, bounds):
        if _is_symbol(size, context) and not sizes.is_checked(size, context):
            context.report(
                context.node,
                "the bound of this slice depends on the data, and so may be out of range",
                help="state its range with `torch._check`, or use `narrow`",
                witness="slice_bound",
            )
            return


@rule.traced()
def check_repetition(node: cst.BinaryOperation, context: Context) -> None:
    if type(node.left) in (cst.List, cst.Tuple) and type(node.operator) is cst.Multiply:
        _report_count(sizes.size_of(context.value(node.right)), "the length of a list", context)


@rule.traced("torch.nn.functional.one_hot", "torch.linspace")
def check_operator(call: events.LibraryCall, context: Context) -> None:
    place = (1, "num_classes") if call.verb == "one_hot" else (2, "steps")
    size = sizes.size_of(call.argument(*place))
    # These only compare it with a bound, so any check of that kind may do.
    if not sizes.is_checked(size, context):
        _report_count(size, f"`{place[1]}` of `{call.verb}`", context)


@rule.traced(*(f"torch.{on}{verb}" for on in ("", "Tensor.") for verb in ("squeeze", "cumsum")))
def check_backward(call: events.LibraryCall, context: Context) -> None:
    """The backward pass of these asks whether the size is 1, which only a gradient needs."""
    tensor = call.receiver or call.argument(0, "input")
    if type(tensor) is not values.Tensor or tensor.dtype in ("int", "bool"):
        return
    known = sizes.sizes_of(tensor)
    dim = call.arguments.get(int(call.receiver is None), "dim")
    number = constant_of(dim)
    met = known.notable if dim is None else [known.at(number if type(number) is int else None)]
    if context.has_gradients and any(_is_symbol(size, context) for size in met):
        context.leave_unchecked(
            f"`{call.verb}` meets a size from the data, and crashes if it needs a gradient",
            help="leave that dimension alone, or do this outside the compiled code",
        )
