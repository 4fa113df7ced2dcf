import libcst as cst

from dynamolint.api import Editor, Rewrite, require, walk


def guard(call: cst.CSTNode, editor: Editor) -> Rewrite:
    statement = editor.parent(call)
    require(isinstance(statement, cst.Expr))
    require(not any(isinstance(part, cst.NamedExpr | cst.Yield | cst.Await) for part in walk(call)))
    inner, text = editor.indent_of(statement) + editor.indent_unit, editor.text(statement)
    if '"""' not in text and "'''" not in text and "\\\n" not in text:
        text = text.replace("\n", f"\n{editor.indent_unit}")
    guarded = f"if not {editor.module('torch')}.compiler.is_compiling():\n{inner}{text}"
    title = "skip it while compiling, which silences the message"
    return editor.rewrite(title, {statement: guarded}, is_safe=False, since="2.3")
