from functools import partial

from dynamolint.api import Context, Rule, dotted_name, events, ticked

from .excuses import can_be_deferred, is_excused
from .fixes import guard

rule = Rule()

_GUARD = "`if not torch.compiler.is_compiling():`"
_REORDERABLE = "`torch._dynamo.config.reorderable_logging_functions`"
_LEVELS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "log")
_LOGGERS = (
    "logging",
    "logging.root",
    "logging.*()",
    "loguru.logger",
    "absl.logging",
    "*.get_logger()",
)


def _help(call: events.LibraryCall, context: Context) -> str:
    if can_be_deferred(call, context):
        name = call.name.removeprefix("builtins.")
        return f"to keep the message, add `{name}` to {_REORDERABLE}, or else put it under {_GUARD}"
    callee = ticked(dotted_name(getattr(context.node, "func", None)), "it")
    return f"put {callee} under {_GUARD}, or move it to the caller"


def _report(call: events.LibraryCall, what: str, witness: str, context: Context) -> None:
    if not is_excused(call, context):
        context.report(
            context.node,
            f"{what} is called in compiled code",
            help=_help(call, context),
            witness=witness,
            fix=partial(guard, context),
        )


@rule.traced("builtins.print", "pprint.pprint", "rich.print", "sys.std*.write", "tqdm.tqdm.write")
def check_print(call: events.LibraryCall, context: Context) -> None:
    _report(call, f"`{call.name.removeprefix('builtins.')}`", "print", context)


@rule.traced(
    *(
        f"{logger}.{level}{once}"
        for logger in _LOGGERS
        for level in _LEVELS
        for once in ("", "_once")
    )
)
def check_logger(call: events.LibraryCall, context: Context) -> None:
    _report(call, f"a logger's `{call.verb}`", "logger", context)


@rule.traced("warnings.warn")
def check_warning(call: events.LibraryCall, context: Context) -> None:
    _report(call, "`warnings.warn`", "warning", context)
