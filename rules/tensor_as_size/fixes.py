import libcst as cst

from dynamolint.api import CannotFixError, Context, Editor, Rewrite, require


def gather_one(context: Context, editor: Editor) -> Rewrite:
    match context.node:
        case cst.Subscript(value=table, slice=[cst.SubscriptElement(cst.Index(index))]):
            # The result was a view, through which writes went both ways.
            require(not editor.tensor(table).may_change and not editor.needs_identity(context.node))
            require(editor.tensor(index).dtypes <= {"int", None})
            require(not editor.caller_uses("uint8", "int8", "int16"))  # no index may have these
            text = f"{editor.operand(table)}[{editor.operand(index)}[None]][0]"
            title = "index with one dimension, which gives a copy and needs both on one device"
            return editor.rewrite(title, {context.node: text}, is_safe=False)
    raise CannotFixError
