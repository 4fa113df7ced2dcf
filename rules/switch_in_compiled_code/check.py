from dynamolint.api import Context, Rule, events

rule = Rule()

_HELP = "set it around the compiled call, or put the decorator above `torch.compile`"


@rule.traced()
def check_manager(use: events.SwitchUse, context: Context) -> None:
    maker, at = use.switcher.made_by, use.switcher.site or context.site
    if maker.endswith(".config.patch"):
        message = "Dynamo cannot enter `config.patch`"
        context.report(at, message, help=_HELP, witness="config_patch")
    elif maker == "torch.compiler.set_stance":
        context.report(at, "`set_stance` is used in compiled code", help=_HELP, witness="stance")


@rule.traced("torch.compiler.set_stance")
def check_stance(call: events.LibraryCall, context: Context) -> None:
    message = "`set_stance` is used in compiled code"
    context.report(context.node, message, help=_HELP, witness="stance")
