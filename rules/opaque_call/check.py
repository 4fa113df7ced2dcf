from dynamolint.api import Context, Rule, events, library_name, options_of, untraceable, values

rule = Rule()

# These have no probes: they reach beyond the process, or are not installed with torch.
_NOT_PROBED = (
    *("subprocess.*", "os.system", "ctypes.*", "importlib.metadata.*", "uuid.uuid1"),
    *("scipy.*", "sklearn.*", "skimage.*", "cv2.*", "PIL.*", "pandas.*", "matplotlib.*", "faiss.*"),
    *("librosa.*", "psutil.*", "wandb.*", "requests.*", "networkx.*"),
)
_HELP = "call it outside the compiled code, or wrap it in `torch.library.custom_op`"
_MATCHING = ("match", "fullmatch", "search")


def _report(
    call: events.LibraryCall, witness: str, context: Context, help: str = _HELP, row: str = ""
) -> None:
    context.report(
        context.node,
        f"Dynamo cannot look inside `{call.name.removeprefix('builtins.')}`",
        help=help,
        witness=witness,
        row=row,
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
        help = "ask before the compiled call, and keep the answer"
        _report(call, witness, context, help, call.name)


@rule.traced("lightning.LightningModule.log", "lightning.LightningModule.log_dict")
def check_lightning_log(call: events.LibraryCall, context: Context) -> None:
    help = "compile the network inside the module, or log in a hook such as `on_train_batch_end`"
    _report(call, "extension", context, help)


@rule.traced("builtins.pow")
def check_power(call: events.LibraryCall, context: Context) -> None:
    if options_of(call.argument(0), values.Tensor):
        _report(call, "builtin_pow", context, "use the `**` operator")


@rule.traced("torch.distributions.kl_divergence", "torch.distributions.kl.kl_divergence")
def check_divergence(call: events.LibraryCall, context: Context) -> None:
    _report(call, "divergence", context, "write out the formula for these two distributions")
