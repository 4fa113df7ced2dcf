from functools import partial

import libcst as cst

from dynamolint.api import Context, Rule, events, options_of, surely, values, walk, without_numpy

from .fixes import assert_in_graph, choose_in_graph

rule = Rule()

_USE_WHERE = "compute both sides and choose with `torch.where`, or use `torch.cond`"


def _has_plain_message(statement: cst.Assert, context: Context) -> bool:
    """Dynamo rewrites such an assert into one that stays in the graph."""
    literals = (cst.SimpleString, cst.ConcatenatedString)
    return statement.msg is None or (
        isinstance(statement.msg, literals) and "{" not in context.code(statement.msg)
    )


def _is_negated(statement: cst.CSTNode | None, operand: cst.CSTNode) -> bool:
    parts = walk(statement) if statement else ()
    return any(
        isinstance(part, cst.UnaryOperation) and part.expression is operand for part in parts
    )


def _is_raise_guard(statement: cst.CSTNode | None) -> bool:
    if not isinstance(statement, cst.If) or statement.orelse is not None:
        return False
    last = statement.body.body[-1]
    return isinstance(
        last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last, cst.Raise
    )


@rule.traced()
def check_truth(test: events.TruthTest, context: Context) -> None:
    statement, value = test.statement, test.value
    is_plain = isinstance(statement, cst.Assert) and _has_plain_message(statement, context)
    if is_plain and not _is_negated(statement, context.node):
        return
    if surely(value, values.Tensor):
        what, witness, help = "a tensor", "branch", _USE_WHERE
        if is_plain:
            witness, help = "negated_assert", "negate the tensor with `~` or `logical_not` instead"
        elif isinstance(statement, cst.Assert):
            witness, help = "formatted_assert", "give the assert a literal message"
        elif _is_raise_guard(statement):
            witness, help = "raise_guard", "use `torch._assert_async(condition, message)`"
    elif surely(value, values.Array):
        what, witness, help = "a NumPy value", "numpy_value", "use `math` or plain Python numbers"
    elif _is_captured_number(value, context) and not isinstance(statement, cst.Assert):
        what, witness, help = "a number taken from a tensor", "captured_number", _USE_WHERE
    else:
        return
    message = f"control flow depends on {what}: `{context.code()}`"
    fixes = {"branch": partial(choose_in_graph, context), "captured_number": None}
    fixes["numpy_value"] = partial(without_numpy, value, context)
    fix = fixes.get(witness, partial(assert_in_graph, context))
    context.report(context.node, message, help=help, witness=witness, fix=fix)


def _is_captured_number(value: values.Value, context: Context) -> bool:
    """Elsewhere the graph has already ended where the number was taken."""
    is_captured = context.fullgraph or context.flag("capture_scalar_outputs")
    return is_captured and any(one.origin == "tensor" for one in options_of(value, values.Scalar))


@rule.traced(
    *(
        f"torch.{owner}{verb}"
        for owner in ("", "Tensor.")
        for verb in ("equal", "allclose", "is_nonzero")
    )
)
def check_equality(call: events.LibraryCall, context: Context) -> None:
    context.report(
        context.node,
        f"`{call.verb}` turns tensors into a Python truth value",
        help="use `(a == b).all()` or `torch.isclose(a, b).all()`, and choose with `torch.where`",
        witness="equality",
    )


@rule.traced("torch._check_tensor_all", "torch._check_tensor_all_with")
def check_tensor_check(call: events.LibraryCall, context: Context) -> None:
    if not context.flag("capture_scalar_outputs"):
        message = f"`{call.verb}` turns a tensor into a Python truth value"
        context.report(
            context.node, message, help="use `assert` with a literal message", witness="checked"
        )
