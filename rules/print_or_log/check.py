from functools import partial

from dynamolint.api import Context, Rule, events

from .excuses import is_excused
from .fixes import guard

rule = Rule()

_HELP = "put it under `if not torch.compiler.is_compiling():`, or move it to the caller"
_LEVELS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "log")
_LOGGERS = (
    "logging",
    "logging.root",
    "logging.*()",
    "loguru.logger",
    "absl.logging",
    "*.get_logger()",
)


def _report(call: events.LibraryCall, what: str, witness: str, context: Context) -> None:
    if not is_excused(call, context):
        context.report(
            context.node,
            f"{what} is called in compiled code",
            help=_HELP,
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
