import libcst as cst

from dynamolint.api import Context, Rule, options_of, values

rule = Rule()

_UNSUPPORTED = {
    "default_device": ("torch.device",),
    "lock": ("threading.", "multiprocessing.", "filelock.", "tempfile."),
    "backend_flags": (
        "torch.backends.cudnn.flags",
        "torch.backends.mkldnn.flags",
        "torch.backends.cuda.sdp_kernel",
    ),
}


@rule.traced()
def check_with(node: cst.With, context: Context) -> None:
    for item in node.items:
        for manager in options_of(context.value(item.item), values.Opaque):
            for witness, makers in _UNSUPPORTED.items():
                if manager.made_by.startswith(makers):
                    context.report(
                        item.item,
                        f"Dynamo cannot enter `{manager.made_by}`",
                        help="enter it in the caller, around the compiled call",
                        witness=witness,
                    )
