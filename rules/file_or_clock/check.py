from functools import partial

from dynamolint.api import Context, Rule, events, probed, untraceable

from .fixes import skip_clock

rule = Rule()


def _report(call: events.LibraryCall, topic: str, context: Context, row: str = "") -> None:
    message = f"`{call.name}` is called in compiled code"
    help = f"call `{call.verb}` in the caller, around the compiled call"
    if topic == "file":
        help = (
            f"move `{call.verb}` to the caller, and pass in what is read or return what is written"
        )
        message = f"`{call.verb}` uses the file system in compiled code"
    context.report(
        context.node, message, help=help, witness=topic, row=row, fix=partial(skip_clock, context)
    )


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
