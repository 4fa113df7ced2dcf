import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, require, skip_while_compiling, walk

_TITLE = "skip it while compiling, which leaves anomaly mode as the caller has set it"


def skip(context: Context, editor: Editor) -> Rewrite:
    call, item = context.node, editor.parent(context.node)
    if not isinstance(item, cst.WithItem):
        return skip_while_compiling(_TITLE, context, editor)
    require(item.asname is None and not any(isinstance(p, cst.Call) for p in list(walk(call))[1:]))
    nothing, torch = editor.module("contextlib"), editor.module("torch")
    text = f"{nothing}.nullcontext() if {torch}.compiler.is_compiling() else {editor.text(call)}"
    return editor.rewrite(_TITLE, {call: text}, is_safe=False, since="2.3")
