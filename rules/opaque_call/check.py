from dynamolint.api import Context, Rule, events, options_of, values

rule = Rule()

# Written in C, or leading into C within a call or two.
_OPAQUE = (
    *(
        "json.loads",
        "json.load",
        "json.dump*",
        "pickle.*",
        "hashlib.*",
        "zlib.*",
        "struct.*",
        "uuid.*",
    ),
    *("subprocess.*", "gc.collect", "os.getpid", "os.system", "ctypes.*", "importlib.metadata.*"),
    *("scipy.*", "sklearn.*", "skimage.*", "cv2.*", "PIL.*", "pandas.*", "matplotlib.*", "faiss.*"),
    *("librosa.*", "psutil.*", "wandb.*", "requests.*", "networkx.*"),
)
_HELP = "call it outside the compiled code, or wrap it in `torch.library.custom_op`"
_REGEX = ("match", "fullmatch", "search", "sub", "findall", "finditer", "split")


def _report(call: events.LibraryCall, witness: str, context: Context, help: str = _HELP) -> None:
    context.report(
        context.node,
        f"Dynamo cannot look inside `{call.name.removeprefix('builtins.')}`",
        help=help,
        witness=witness,
    )


@rule.traced(*_OPAQUE)
def check_extension(call: events.LibraryCall, context: Context) -> None:
    if "()" not in call.name:  # what it returned is no second cause
        _report(call, "extension", context)


@rule.traced(*(f"re.{owner}{verb}" for owner in ("", "compile().") for verb in _REGEX))
def check_regular_expression(call: events.LibraryCall, context: Context) -> None:
    _report(call, "regular_expression", context)


@rule.traced("contextvars.ContextVar().*")
def check_context_variable(call: events.LibraryCall, context: Context) -> None:
    _report(call, "context_variable", context)


@rule.traced(
    "torch.is_inference_mode_enabled", "torch.Tensor.is_inference", "torch.backends.mps.is_*"
)
def check_query(call: events.LibraryCall, context: Context) -> None:
    witness = "backend_query" if "backends" in call.name else "state_query"
    _report(call, witness, context, "ask before the compiled call, and keep the answer")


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
