import re

from dynamolint.api import Context, Rule, events, options_of, truth, values

rule = Rule()

_WITH_WEIGHTS = re.compile(
    r"torch\.nn\.(Lazy\w+|Linear|Bilinear|Conv\w+|Embedding\w*|(Sync)?BatchNorm\w*|GroupNorm"
    r"|LayerNorm|RMSNorm|PReLU|(LSTM|GRU|RNN)(Cell)?|MultiheadAttention|Transformer\w*)"
)


def _report(message: str, witness: str, context: Context) -> None:
    if site := context.outermost_construction():
        context.report(site, message, help="do it in `__init__`", witness=witness)


@rule.traced()
def check_layer(made: events.Construction, context: Context) -> None:
    cls, keywords = made.instance.cls, made.arguments.keywords
    is_affine = truth(keywords.get("elementwise_affine") or values.TRUE) is not False
    if is_affine and any(map(_WITH_WEIGHTS.fullmatch, cls.external_bases)):
        name = cls.name.rpartition(".")[2]
        _report(f"a `{name}` layer is built in compiled code", "layer", context)


@rule.traced("torch.nn.Parameter")
def check_parameter(call: events.LibraryCall, context: Context) -> None:
    if any(data.is_intermediate for data in options_of(call.argument(0, "data"), values.Tensor)):
        _report("a parameter is made in compiled code", "parameter", context)


@rule.traced(
    "torch.nn.utils.parametrize.re*_parametrization*",
    "torch.nn.utils.parametrizations.*",
    "torch.nn.utils.*weight_norm",
    "torch.nn.utils.*spectral_norm",
)
def check_parametrization(call: events.LibraryCall, context: Context) -> None:
    _report(f"`{call.verb}` changes a module in compiled code", "parametrization", context)
