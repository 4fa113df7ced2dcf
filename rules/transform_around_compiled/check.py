from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    argument_name,
    constant_of,
    events,
    is_none,
    options_of,
    surely,
    values,
)

from .fixes import compile_outside

rule = Rule()

_BATCH_BY_HAND = "write the batched or differentiated form out, or keep it out of compiled code"
_INSIDE = {"jacrev": "jacobian_inside", "hessian": "jacobian_inside"} | {
    "linearize": "linearize_inside",
    "functionalize": "functionalize",
}
_AROUND = {"linearize": "linearize_around", "functionalize": "functionalize"}
_SPARED_BY_EAGER_BACKEND = ("vmap", "grad", "grad_and_value", "jacrev", "vjp")


def _move_outside(outermost: values.Transform) -> str:
    if outermost.name in ("jvp", "vjp", "linearize"):  # these call the function at once
        return f"compile a function that calls `{outermost.name}`"
    function = argument_name(outermost.site.node) or "..."
    return f"put the compile outermost, as in `torch.compile({outermost.name}({function}))`"


@rule.eager()
def check_around(call: events.CompiledCall, context: Context) -> None:
    if not call.under:
        return
    transform, wrapper = call.under[-1], call.invocation.wrapper
    is_spared = constant_of(wrapper.keywords.get("backend")) == "eager" and all(
        outer.name in _SPARED_BY_EAGER_BACKEND for outer in call.under
    )
    context.report(
        transform.site,
        f"`{transform.name}` is applied around a compiled call",
        help=_move_outside(call.under[0]),
        witness="around_eager_backend" if is_spared else _AROUND.get(transform.name, "around"),
        wrapper=wrapper,
        fix=partial(compile_outside, call.under, wrapper),
    )


@rule.traced()
def check_inside(call: events.TransformCall, context: Context) -> None:
    transform = call.transform
    witness = _INSIDE.get(transform.name, "inside")
    if transform.name == "vmap" and _leaves_output_unbatched(transform):
        witness = "unbatched_output_inside"
    message = f"`{transform.name}` is used inside compiled code"
    context.report(transform.site, message, help=_BATCH_BY_HAND, witness=witness)


def _leaves_output_unbatched(transform: values.Transform) -> bool:
    dims = transform.arguments.get(2, "out_dims") or values.UNKNOWN
    listed = [dim for series in options_of(dims, values.Series) for dim in series.items]
    return any(map(is_none, [dims, *listed]))


@rule.traced()
def check_make_functional(call: events.FunctionalCall, context: Context) -> None:
    transform = context.transforms[-1] if context.transforms else None
    made = call.functional.site
    context.report(
        transform.site if transform else made,
        f"`{transform.name}` calls a module from `make_functional` inside compiled code"
        if transform
        else "compiled code calls this module from `make_functional`",
        help="use `torch.func.functional_call`, or call the layer's function with the weights",
        witness="make_functional_batched" if transform else "make_functional",
        via=(made, "make_functional") if transform else None,
    )


def _report_body(cause: str, witness: str, context: Context) -> None:
    for transform in context.transforms[-1:]:
        context.report(
            transform.site,
            f"the function under `{transform.name}` {cause}, so none of the transform is compiled",
            help=f"take `{context.code()}` out of the transformed function",
            witness=witness,
        )


@rule.traced("builtins.print", "warnings.warn", "logging.getLogger().[dwie]*")
def check_output_in_body(call: events.LibraryCall, context: Context) -> None:
    _report_body(f"calls `{call.verb}`", "break_in_body", context)


@rule.traced("torch.Tensor.item", "torch.Tensor.tolist")
def check_number_in_body(call: events.LibraryCall, context: Context) -> None:
    if not context.flag("capture_scalar_outputs"):
        _report_body(f"calls `.{call.verb}()`", "number_in_body", context)


@rule.traced()
def check_branch_in_body(test: events.TruthTest, context: Context) -> None:
    if surely(test.value, values.Tensor) and not isinstance(test.statement, cst.Assert):
        _report_body("branches on a tensor", "break_in_body", context)


@rule.traced("torch.func.functional_call")
def check_functional_call(call: events.LibraryCall, context: Context) -> None:
    for transform in context.transforms[-1:]:
        message = f"`{transform.name}` uses `functional_call` inside compiled code"
        context.report(
            transform.site, message, help=_BATCH_BY_HAND, witness="functional_call_batched"
        )
