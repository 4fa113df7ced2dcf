import libcst as cst

from dynamolint.api import Context, Rule, events, options_of, values

rule = Rule()

_RECURRENT = ("torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN")


def _check(layer: values.Value, context: Context) -> None:
    bases = [base for one in options_of(layer, values.Instance) for base in one.cls.external_bases]
    names = [base.removeprefix("torch.") for base in bases if base in _RECURRENT]
    if names and not context.flag("allow_rnn"):
        context.report(
            context.node,
            f"Dynamo does not trace `{names[0]}`, or even look at one",
            help=f"loop over an `{names[0]}Cell`, or use this layer outside the compiled code",
            witness="lstm",
        )


@rule.traced()
def check_attribute(load: events.AttributeLoad, context: Context) -> None:
    if not isinstance(load.value, values.Tensor):
        _check(load.value, context)


@rule.traced()
def check_call(call: events.ModuleCall, context: Context) -> None:
    if not (isinstance(context.node, cst.Call) and isinstance(context.node.func, cst.Attribute)):
        _check(call.module, context)
