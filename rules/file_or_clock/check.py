from dynamolint.api import Context, Rule, events

rule = Rule()

_HELP = "do it in the caller, and pass the result in"
_PATH_METHODS = ("open", "read_*", "write_*", "exists", "is_file", "is_dir", "mkdir", "*glob")


@rule.traced(
    "time.*", "datetime.*.now", "datetime.*.utcnow", "datetime.*.today", "timeit.default_timer"
)
def check_clock(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.name}` is called in compiled code"
    context.report(context.node, message, help=_HELP, witness="clock")


@rule.traced(
    *("builtins.open", "io.open", "torch.save", "torch.load", "shutil.*", "glob.*glob"),
    *("os.listdir", "os.makedirs", "os.mkdir", "os.remove", "os.stat"),
    *("os.path.exists", "os.path.isfile", "os.path.isdir"),
    *(f"pathlib.*().{method}" for method in _PATH_METHODS),
)
def check_file(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.verb}` uses the file system in compiled code"
    context.report(context.node, message, help=_HELP, witness="file")
