from collections.abc import Callable
from functools import partial

from dynamolint.api import (
    Context,
    Editor,
    Rewrite,
    Rule,
    argument_name,
    events,
    library_name,
    options_of,
    ticked,
    untraceable,
    values,
)

from .fixes import as_operator, ask_once

rule = Rule()

# These have no probes: they reach beyond the process, or are not installed with torch.
_NOT_PROBED = (
    *("subprocess.*", "os.system", "ctypes.*", "importlib.metadata.*", "uuid.uuid1"),
    *("scipy.*", "sklearn.*", "skimage.*", "cv2.*", "PIL.*", "pandas.*", "matplotlib.*", "faiss.*"),
    *("librosa.*", "psutil.*", "wandb.*", "requests.*", "networkx.*"),
)
_COMPUTING = ("scipy", "sklearn", "skimage", "cv2", "faiss", "librosa", "ctypes")
_ONLY_REPORTING = ("wandb", "matplotlib", "gc")
_MATCHING = ("match", "fullmatch", "search")


def _help(call: events.LibraryCall) -> str:
    """An operator takes and gives tensors, so it suits only a call that computes with data."""
    package = call.name.partition(".")[0]
    if package in _COMPUTING:
        return f"wrap `{call.verb}` in a `torch.library.custom_op`, or call it in the caller"
    if package in _ONLY_REPORTING:
        return f"move `{call.name}` to the caller, after the compiled call"
    return f"call `{call.verb}` before the compiled call, and pass its result in"


def _report(
    call: events.LibraryCall,
    witness: str,
    context: Context,
    help: str = "",
    row: str = "",
    fix: Callable[[Editor], Rewrite] | None = None,
) -> None:
    context.report(
        context.node,
        f"Dynamo cannot look inside `{call.name.removeprefix('builtins.')}`",
        help=help or _help(call),
        witness=witness,
        row=row,
        fix=fix,
    )


@rule.traced(*_NOT_PROBED)
def check_extension(call: events.LibraryCall, context: Context) -> None:
    if "()" not in call.name:  # what it returned is no second cause
        _report(call, "extension", context)


@rule.fallback("*")
def check_standard_library(call: events.LibraryCall, context: Context) -> None:
    package = call.name.partition(".")[0]
    row = None if package in ("torch", "numpy") else untraceable(call, context)
    if row and not row.is_manager and not row.topic:
        witness = "context_variable" if package == "contextvars" else "extension"
        _report(call, witness, context, row=call.name)


@rule.traced(*(f"re.{owner}{verb}" for owner in ("", "compile().") for verb in _MATCHING))
def check_regular_expression(call: events.LibraryCall, context: Context) -> None:
    """The probes trace the call. What breaks the graph is the use of its result."""
    _report(call, "regular_expression", context)


@rule.traced()
def check_environment(store: events.ItemStore, context: Context) -> None:
    row = "os.environ.__setitem__"
    if library_name(store.owner) == "os.environ" and untraceable(row, context):
        message = "Dynamo cannot trace a change to `os.environ`"
        help = "set it before the compiled call"
        context.report(context.node, message, help=help, witness="extension", row=row)


@rule.traced(
    "torch.is_inference_mode_enabled", "torch.Tensor.is_inference", "torch.backends.mps.is_*"
)
def check_query(call: events.LibraryCall, context: Context) -> None:
    if untraceable(call, context):
        witness = "backend_query" if "backends" in call.name else "state_query"
        if witness == "backend_query":
            help = f"keep `{context.code()}` in a global, and test that"
            _report(call, witness, context, help, call.name, partial(ask_once, call.name, context))
        else:
            help = f"skip `{context.code()}` when `is_compiling()`, or ask in the caller"
            _report(call, witness, context, help, call.name)


@rule.traced("lightning.LightningModule.log", "lightning.LightningModule.log_dict")
def check_lightning_log(call: events.LibraryCall, context: Context) -> None:
    help = "compile the network inside the module, or log in a hook such as `on_train_batch_end`"
    _report(call, "extension", context, help)


@rule.traced("builtins.pow")
def check_power(call: events.LibraryCall, context: Context) -> None:
    if options_of(call.argument(0), values.Tensor):
        base = argument_name(context.node)
        help = f"use the `**` operator on {ticked(base, 'the tensor')}"
        _report(call, "builtin_pow", context, help, fix=partial(as_operator, context))


@rule.traced("torch.distributions.kl_divergence", "torch.distributions.kl.kl_divergence")
def check_divergence(call: events.LibraryCall, context: Context) -> None:
    _report(call, "divergence", context, "write out the formula for these two distributions")
