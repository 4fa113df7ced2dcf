from functools import partial

from dynamolint.api import ANOMALY_MODE, GRADIENT_MODE, Context, Rule, constant_of, events, truth

from .fixes import skip

rule = Rule()


@rule.eager()
def check_around(call: events.CompiledCall, context: Context) -> None:
    anomaly, gradients = context.switch(ANOMALY_MODE), context.switch(GRADIENT_MODE)
    wrapper = call.invocation.wrapper
    if anomaly is None or truth(anomaly.value) is False:
        return
    is_without_gradients = gradients is not None and truth(gradients.value) is False
    if not is_without_gradients and constant_of(wrapper.keywords.get("backend")) != "eager":
        context.report(
            anomaly.site,
            "anomaly mode is on while compiled code is traced",
            help="pass `check_nan=False`, or look for the anomaly without `torch.compile`",
            witness="around",
            wrapper=wrapper,
        )


@rule.traced("torch.autograd.detect_anomaly", "torch.autograd.set_detect_anomaly")
def check_inside(call: events.LibraryCall, context: Context) -> None:
    context.report(
        context.node,
        "anomaly mode is switched inside compiled code",
        help=f"remove `{call.verb}`, or use it in a run without `torch.compile`",
        witness="inside",
        fix=partial(skip, context),
    )
