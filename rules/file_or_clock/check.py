from dynamolint.api import Context, Rule, events, probed, untraceable

rule = Rule()

_HELP = "do it in the caller, and pass the result in"


def _report(call: events.LibraryCall, topic: str, context: Context, row: str = "") -> None:
    message = f"`{call.name}` is called in compiled code"
    if topic == "file":
        message = f"`{call.verb}` uses the file system in compiled code"
    context.report(context.node, message, help=_HELP, witness=topic, row=row)


@rule.fallback("*")
def check_probed(call: events.LibraryCall, context: Context) -> None:
    is_of_a_path = call.name.startswith("pathlib.") and "()." in call.name
    name = f"pathlib.Path().{call.verb}" if is_of_a_path else call.name
    if (row := untraceable(name, context)) and row.topic in ("clock", "file"):
        _report(call, row.topic, context, name)


@rule.fallback("time.*", "shutil.*", "pathlib.*().mkdir", "pathlib.*().*glob")
def check_kin(call: events.LibraryCall, context: Context) -> None:
    """What has no probe is taken to be like its neighbours."""
    if probed(call.name) is None:
        _report(call, "clock" if call.name.startswith("time.") else "file", context)
