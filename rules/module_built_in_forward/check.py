import re
from collections.abc import Callable
from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Editor,
    Rewrite,
    Rule,
    Site,
    argument_name,
    dotted_name,
    events,
    facts,
    is_module,
    library_name,
    options_of,
    ticked,
    truth,
    values,
)

from .fixes import as_local, in_place, without_weights

rule = Rule()

_WITH_WEIGHTS = re.compile(
    r"torch\.nn\.(Lazy\w+|Linear|Bilinear|Conv\w+|Embedding\w*|(Sync)?BatchNorm\w*|GroupNorm"
    r"|LayerNorm|RMSNorm|PReLU|(LSTM|GRU|RNN)(Cell)?|MultiheadAttention|Transformer\w*)"
)


def _report(message: str, help: str, witness: str, context: Context) -> None:
    if site := context.outermost_construction():
        is_here = site.node is context.node
        if not is_here:  # the constructor that has led here is what must move
            built = context.code(Site(site.source, getattr(site.node, "func", site.node)))
            help = f"call `{built}` once, in `__init__`, and keep the result"
        fix = partial(without_weights, context) if is_here else None
        context.report(site, message, help=help, witness=witness, fix=fix)


@rule.traced()
def check_layer(made: events.Construction, context: Context) -> None:
    cls, keywords = made.instance.cls, made.arguments.keywords
    is_affine = truth(keywords.get("elementwise_affine") or values.TRUE) is not False
    if is_affine and any(map(_WITH_WEIGHTS.fullmatch, cls.external_bases)):
        name = cls.name.rpartition(".")[2]
        help = f"build the `{name}` in `__init__`, where it is also trained"
        if name in ("LayerNorm", "RMSNorm"):
            help += ", or pass `elementwise_affine=False`"
        elif name.startswith("BatchNorm"):
            help += ", or use `F.batch_norm`"
        _report(f"a `{name}` layer is built in compiled code", help, "layer", context)


@rule.traced("torch.nn.Parameter")
def check_parameter(call: events.LibraryCall, context: Context) -> None:
    breaks = context.switch("torch._dynamo.config.graph_break_on_nn_param_ctor")
    if breaks is not None and truth(breaks.value) is not True:
        return
    if any(
        facts.INTERMEDIATE.of(data) for data in options_of(call.argument(0, "data"), values.Tensor)
    ):
        data = ticked(argument_name(context.node), "the tensor")
        help = f"use {data} as it is, or make the parameter in `__init__` if it is to be trained"
        _report("a parameter is made in compiled code", help, "parameter", context)


@rule.traced(
    "torch.nn.utils.parametrize.re*_parametrization*",
    "torch.nn.utils.parametrizations.*",
    "torch.nn.utils.*weight_norm",
    "torch.nn.utils.*spectral_norm",
)
def check_parametrization(call: events.LibraryCall, context: Context) -> None:
    module = ticked(argument_name(context.node), "the module")
    help = f"apply `{call.verb}` to {module} before compiling"
    _report(f"`{call.verb}` changes a module in compiled code", help, "parametrization", context)


def _is_buffer(value: values.Value) -> bool:
    return isinstance(value, values.Tensor) and bool(facts.BUFFER.of(value))


@rule.traced()
def check_new_buffer(store: events.AttributeStore, context: Context) -> None:
    is_new = isinstance(store.value, values.Tensor) and facts.INTERMEDIATE.of(store.value)
    if is_new and _is_buffer(store.value) and is_module(store.owner):
        context.report(
            context.node,
            "an `nn.Buffer` is assigned to a module in compiled code",
            help=f"make `{store.name}` in `__init__` and fill it with `copy_`, "
            "or use `register_buffer`",
            witness="buffer",
        )


@rule.traced()
def check_updated_buffer(node: cst.AugAssign, context: Context) -> None:
    if isinstance(node.target, cst.Attribute) and _is_buffer(context.value(node.target)):
        help = f"update it with a method, such as `{context.code(node.target)}.add_(...)`"
        _report_reassignment(node.target, help, in_place, context)


@rule.traced()
def check_moved_buffer(node: cst.Assign, context: Context) -> None:
    """`to` returns the tensor itself if it is already where it should be."""
    target, call = node.targets[0].target, node.value
    if type(target) is cst.Attribute and type(call) is cst.Call:
        method = call.func
        if not isinstance(method, cst.Attribute) or method.attr.value != "to":
            return
        converts = any(library_name(context.value(given.value)) for given in call.args)
        is_same = dotted_name(method.value) == dotted_name(target)
        if is_same and not converts and _is_buffer(context.value(method.value)):
            help = f"assign it to a local `{target.attr.value}`, and use that"
            _report_reassignment(target, help, as_local, context)


def _report_reassignment(
    target: cst.Attribute, help: str, fix: Callable[[Context, Editor], Rewrite], context: Context
) -> None:
    message = f"the `nn.Buffer` `{target.attr.value}` is assigned to its module again"
    context.report(
        target, message, help=help, witness="buffer_reassigned", fix=partial(fix, context)
    )
