import re

import libcst as cst

from dynamolint.api import Context, Rule, events, options_of, truth, values

rule = Rule()

_HELP = "build it in `__init__`"
_WITH_WEIGHTS = re.compile(
    r"torch\.nn\.(Lazy\w+|Linear|Bilinear|Conv\w+|Embedding\w*|(Sync)?BatchNorm\w*|GroupNorm"
    r"|LayerNorm|RMSNorm|PReLU|(LSTM|GRU|RNN)(Cell)?|MultiheadAttention|Transformer\w*)"
)


@rule.traced()
def check_layer(made: events.Construction, context: Context) -> None:
    cls, keywords = made.instance.cls, made.arguments.keywords
    is_affine = truth(keywords.get("elementwise_affine") or values.TRUE) is not False
    # From a table of layers, most of which have no weights, any may be the one that is picked.
    is_picked = (
        isinstance(context.node, cst.Call) and len(context.value(context.node.func).options) > 1
    )
    if is_affine and not is_picked and any(map(_WITH_WEIGHTS.fullmatch, cls.external_bases)):
        message = f"a `{cls.name.rpartition('.')[2]}` layer is built in compiled code"
        context.report(context.outermost_construction(), message, help=_HELP, witness="layer")


@rule.traced("torch.nn.Parameter")
def check_parameter(call: events.LibraryCall, context: Context) -> None:
    if any(data.is_intermediate for data in options_of(call.argument(0, "data"), values.Tensor)):
        message = "a parameter is made in compiled code"
        context.report(context.outermost_construction(), message, help=_HELP, witness="parameter")


@rule.traced(
    "torch.nn.utils.parametrize.re*_parametrization*",
    "torch.nn.utils.parametrizations.*",
    "torch.nn.utils.*weight_norm",
    "torch.nn.utils.*spectral_norm",
)
def check_parametrization(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.verb}` changes a module in compiled code"
    at = context.outermost_construction()
    context.report(at, message, help="do it in `__init__`", witness="parametrization")
