import libcst as cst

from dynamolint.api import Context, Rule, library_name, options_of, untraceable, values

rule = Rule()

_NOT_PROBED = ("multiprocessing.", "filelock.")
"""They reach other processes, and are held like a lock."""


def _makers(item: cst.WithItem, context: Context) -> set[str]:
    """Return the calls that made the manager. One that is older than the compiled call has `()`."""
    if isinstance(item.item, cst.Call) and (name := library_name(context.value(item.item.func))):
        return {name}
    return {
        manager.made_by + "()" * context.outlives_call(manager)
        for manager in options_of(context.value(item.item), values.Opaque)
    }


def _witness(maker: str) -> str:
    if maker == "torch.device":
        return "default_device"
    return "backend_flags" if maker.startswith("torch.backends.") else "lock"


def _help(maker: str, code: str) -> str:
    if maker == "torch.device":
        return f"pass `device=` to the calls that make tensors, in place of `with {code}`"
    return f"enter `{code}` in the caller, around the compiled call"


@rule.traced()
def check_with(node: cst.With, context: Context) -> None:
    for item in node.items:
        for name in sorted(_makers(item, context)):
            row, maker = untraceable(name, context), name.removesuffix("()")
            if (row and row.is_manager) or name.startswith(_NOT_PROBED):
                context.report(
                    item.item,
                    f"Dynamo cannot enter `{maker}`",
                    help=_help(maker, context.code(item.item)),
                    witness=_witness(maker),
                    row=name if row else "",
                )
