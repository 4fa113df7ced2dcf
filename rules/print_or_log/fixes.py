from dynamolint.api import Context, Editor, Rewrite, require, skip_while_compiling

# The program reads its own messages back.
_CAPTURING = (
    "redirect_stdout",
    "redirect_stderr",
    "catch_warnings",
    "capsys",
    "caplog",
    "StringIO",
)


def guard(context: Context, editor: Editor) -> Rewrite:
    require(not editor.caller_uses(*_CAPTURING))
    title = "skip it while compiling, which silences the message"
    return skip_while_compiling(title, context, editor)
