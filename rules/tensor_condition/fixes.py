import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, dotted_name, require


def _plain_call(context: Context) -> cst.Call:
    call = context.node
    require(isinstance(call, cst.Call) and not any(given.star for given in call.args))
    assert isinstance(call, cst.Call)
    return call


def assert_async(context: Context, editor: Editor) -> Rewrite:
    call = _plain_call(context)
    require(len(call.args) == 2 and not any(given.keyword for given in call.args))
    require(isinstance(call.args[1].value, cst.SimpleString))
    require(not editor.is_caught("AssertionError"))
    editor.tensor(call.args[0].value)
    title = "use `torch._assert_async`, which raises RuntimeError"
    changes = {call.func: f"{editor.module('torch')}._assert_async"}
    return editor.rewrite(title, changes, is_safe=False, since="2.1")


def apply_mask_as_given(hints: dict[str, int], context: Context, editor: Editor) -> Rewrite:
    """A hint only lets a kernel skip work, so the result is the same without one."""
    call = _plain_call(context)
    # A subclass, or a module that only may be a stock one, need not take the hint.
    require(len(context.value(call.func).options) == 1)
    require(not any(dotted_name(given.keyword) in hints for given in call.args))
    require(sum(not given.keyword for given in call.args) <= min(hints.values()))
    added = "".join(f", {name}=False" for name in hints)
    title = "apply the mask as it is, which forgoes the faster kernel for a causal one"
    text = editor.text(call).removesuffix(")").rstrip().removesuffix(",")
    require("#" not in text.rpartition("\n")[2])
    return editor.rewrite(title, {call: f"{text}{added})"}, is_safe=False, since="2.1")
