import libcst as cst

from dynamolint.api import CannotFixError, Context, Editor, Rewrite, compute_at_top, require


def as_operator(context: Context, editor: Editor) -> Rewrite:
    match context.node:
        case (
            cst.Call(
                args=[
                    cst.Arg(keyword=None, star="") as base,
                    cst.Arg(keyword=None, star="") as power,
                ]
            ) as call
        ) if editor.scopes.qualified(call.func) == "builtins.pow":
            text = f"{editor.operand(base.value)} ** {editor.operand(power.value)}"
            is_alone = isinstance(editor.parent(call), cst.Assign | cst.Return | cst.Arg)
            changes = text if is_alone else f"({text})"
            return editor.rewrite("use the `**` operator", {call: changes}, is_safe=True)
    raise CannotFixError


def ask_once(name: str, context: Context, editor: Editor) -> Rewrite:
    """What the machine has, and what torch was built with, stay the same while a program runs."""
    call = context.node
    require(isinstance(call, cst.Call) and not call.args)
    assert isinstance(call, cst.Call)
    require(editor.scopes.qualified(call.func) == name and not editor.caller_uses("mock"))
    variable = "_" + "_".join(name.split(".")[-2:]).upper()
    return compute_at_top(context.site, variable, "ask once, when the module is imported")
