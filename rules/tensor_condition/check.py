from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    events,
    facts,
    is_none,
    options_of,
    sizes,
    stock_layers,
    surely,
    usage,
    values,
    walk,
    without_branch,
    without_numpy,
)

from .fixes import apply_mask_as_given, assert_async
from .help import for_numpy, for_truth

rule = Rule()
sizes.follow_checks(rule)

# For each mask of a stock layer: its position and name, and those of the hint that it is causal.
_CAUSAL_HINTS = {
    "torch.nn.TransformerEncoder": [((1, "mask"), (3, "is_causal"))],
    "torch.nn.TransformerDecoder": [((2, "tgt_mask"), (6, "tgt_is_causal"))],
    "torch.nn.Transformer": [
        ((2, "src_mask"), (8, "src_is_causal")),
        ((3, "tgt_mask"), (9, "tgt_is_causal")),
    ],
}
_WRITE_OUT = "write the formula out, which needs no such check"


def _has_plain_message(statement: cst.Assert) -> bool:
    """Dynamo rewrites such an assert into one that stays in the graph."""
    return statement.msg is None or (
        isinstance(statement.msg, cst.BaseString)
        and not any(isinstance(part, cst.FormattedStringExpression) for part in walk(statement.msg))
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
    if type(value) is values.Constant:
        return
    is_plain = type(statement) is cst.Assert and _has_plain_message(statement)
    is_plain = is_plain and context.setting("rewrite_assert_with_torch_assert") is not False
    if is_plain and not _is_negated(statement, context.node):
        return
    if surely(value, values.Tensor):
        name = usage.named(context.node, context, "the tensor")
        what, witness, help = "a tensor", "branch", for_truth(context)
        if is_plain:
            witness, help = (
                "negated_assert",
                f"negate {name} with `.logical_not()` in place of `not`",
            )
        elif isinstance(statement, cst.Assert):
            witness, help = "formatted_assert", "give the assert a literal message, without fields"
        elif _is_raise_guard(statement):
            witness = "raise_guard"
    elif surely(value, values.Array):
        what, witness, help = "a NumPy value", "numpy_value", for_numpy(context)
    elif _is_captured_number(value, context) and not isinstance(statement, cst.Assert):
        what, witness, help = "a number taken from a tensor", "captured_number", for_truth(context)
    else:
        return
    message = f"control flow depends on {what}: `{context.code()}`"
    fixes = [partial(without_numpy, value, context)] * (witness == "numpy_value")
    fixes.append(partial(without_branch, context))
    context.report(
        context.node,
        message,
        help=help,
        witness=witness,
        fix=lambda editor: editor.first_of(*fixes),
    )


def _is_captured_number(value: values.Value, context: Context) -> bool:
    """Elsewhere the graph has already ended where the number was taken."""
    is_captured = context.fullgraph or context.flag("capture_scalar_outputs")
    numbers = (one for one in options_of(value, values.Scalar) if one.origin == "data")
    return is_captured and any(
        not sizes.is_settled(sizes.size_of(number), number, context) for number in numbers
    )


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
        help=for_truth(context),
        witness="equality",
        fix=partial(without_branch, context),
    )


@rule.traced("torch._check_tensor_all", "torch._check_tensor_all_with")
def check_tensor_check(call: events.LibraryCall, context: Context) -> None:
    if not context.flag("capture_scalar_outputs"):
        message = f"`{call.verb}` turns a tensor into a Python truth value"
        context.report(
            context.node, message, help="use `assert` with a literal message", witness="checked"
        )


@rule.traced("torch._assert")
def check_torch_assert(call: events.LibraryCall, context: Context) -> None:
    if surely(call.argument(0, "condition"), values.Tensor):
        message = "`torch._assert` turns a tensor into a Python truth value"
        help = "use `assert` with a literal message"
        context.report(
            context.node,
            message,
            help=help,
            witness="torch_assert",
            fix=partial(assert_async, context),
        )


@rule.traced(
    "torch.nn.functional.gaussian_nll_loss",
    *(f"torch.{owner}{verb}" for owner in ("", "Tensor.") for verb in ("cov", "corrcoef")),
)
def check_inner_test(call: events.LibraryCall, context: Context) -> None:
    witness = "variance_check" if call.verb == "gaussian_nll_loss" else "covariance"
    message = f"`{call.verb}` branches on the values of a tensor"
    context.report(context.node, message, help=_WRITE_OUT, witness=witness)


def _check_setting(value: values.Value | None, what: str, context: Context) -> None:
    if surely(value, values.Array):
        message = f"{what}, which is a NumPy value"
        help = "convert it with `float()` where it is computed, outside the compiled call"
        context.report(context.node, message, help=help, witness="numpy_value")


@rule.traced("torch.nn.functional.*dropout*")
def check_probability(call: events.LibraryCall, context: Context) -> None:
    given = call.arguments.get(1, "p")
    if not any(map(facts.REMEMBERED.of, options_of(given, values.Array))):
        _check_setting(given, f"`{call.verb}` branches on its probability", context)


@rule.traced("torch.nn.functional.interpolate")
def check_scale(call: events.LibraryCall, context: Context) -> None:
    given = call.arguments.get(2, "scale_factor")
    _check_setting(given, "`interpolate` branches on its `scale_factor`", context)


@rule.traced()
def check_layer(call: events.ModuleCall, context: Context) -> None:
    for layer in stock_layers(call.module):
        name = layer.removeprefix("torch.")
        if "Dropout" in name:
            given = context.attribute(call.module, "p")
            _check_setting(given, f"`{name}` branches on its probability", context)
        if name == "nn.GaussianNLLLoss":
            message = f"`{name}` branches on the values of a tensor"
            context.report(context.node, message, help=_WRITE_OUT, witness="variance_check")
        unhinted = [
            (mask, hint)
            for mask, hint in _CAUSAL_HINTS.get(layer, ())
            if is_none(call.arguments.get(*hint) or values.NONE)
            and options_of(call.arguments.get(*mask), values.Tensor)
        ]
        positions = {keyword: position for _, (position, keyword) in unhinted}
        for mask, hint in unhinted:
            context.report(
                context.node,
                f"`{name}` compares `{mask[1]}` with the causal mask, and branches on that",
                help=f"say whether it is causal, with `{hint[1]}=True` or `False`",
                witness="causal_check",
                fix=partial(apply_mask_as_given, positions, context),
            )
