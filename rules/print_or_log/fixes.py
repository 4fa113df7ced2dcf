from dynamolint.api import Context, Editor, Rewrite, require, skip_while_compiling


def guard(context: Context, editor: Editor) -> Rewrite:
    require(not editor.captures_messages())
    title = "skip it while compiling, which silences the message"
    return skip_while_compiling(title, context, editor)
