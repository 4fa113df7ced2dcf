import libcst as cst

from dynamolint.api import Context, Rule, events, values

rule = Rule()

_RECURRENT = ("torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN")


def _layer(context: Context) -> str:
    return context.code(context.node.func if isinstance(context.node, cst.Call) else None)


def _needs_more(base: str, context: Context) -> bool:
    return base == "torch.nn.LSTM" and context.has_gradients


def _check(layer: values.Value, context: Context) -> None:
    for one in layer.options:
        for base in one.cls.external_bases if type(one) is values.Instance else ():
            if base in _RECURRENT and not context.flag("allow_rnn"):
                name = base.removeprefix("torch.")
                allow = "set `torch._dynamo.config.allow_rnn = True`"
                cure = f"loop over an `{name}Cell`" if _needs_more(base, context) else allow
                context.report(
                    context.node,
                    f"Dynamo does not trace `{name}`, or even look at one",
                    help=f"{cure}, or call `{_layer(context)}` outside the compiled code",
                    witness="lstm",
                )
            elif _needs_more(base, context) and isinstance(context.node, cst.Call):
                context.leave_unchecked(
                    "under `allow_rnn`, an `nn.LSTM` that needs gradients crashes on a CPU",
                    help="try it on your device, or loop over an `nn.LSTMCell`",
                )


@rule.traced()
def check_attribute(load: events.AttributeLoad, context: Context) -> None:
    if not isinstance(load.value, values.Tensor):
        _check(load.value, context)


@rule.traced()
def check_call(call: events.ModuleCall, context: Context) -> None:
    if not (
        type(context.node) is cst.Call and type(context.node.func) is cst.Attribute
    ) or context.flag("allow_rnn"):
        _check(call.module, context)
