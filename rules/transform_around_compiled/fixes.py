import libcst as cst

from dynamolint.api import Editor, Rewrite, require, values

_TRACEABLE = ("vmap", "grad", "grad_and_value", "jacrev", "jacfwd", "hessian")
# Dynamo leaves the function eager as it stands. Once it is really compiled, these raise.
_DIFFERENTIATING_AGAIN = ("create_graph", "retain_graph", "gradgradcheck", "forward_ad")


def compile_outside(
    transform: values.Transform, wrapper: values.Compiled, editor: Editor
) -> Rewrite:
    outer, inner = transform.site.node, wrapper.site.node
    require(transform.name in _TRACEABLE and wrapper.label == "torch.compile")
    require(isinstance(outer, cst.Call) and outer.args and outer.args[0].value is inner)
    require(
        isinstance(inner, cst.Call)
        and inner.args
        and not (inner.args[0].keyword or inner.args[0].star)
    )
    assert isinstance(outer, cst.Call)
    assert isinstance(inner, cst.Call)
    require(not editor.caller_uses(*_DIFFERENTIATING_AGAIN))

    def called(call: cst.Call, first: str) -> str:
        rest = [editor.text(argument) for argument in call.args[1:]]
        return f"{editor.text(call.func)}({', '.join([first, *rest])})"

    swapped = called(inner, called(outer, editor.text(inner.args[0].value)))
    title = (
        "compile the transformed function, which then allows one backward pass and no double one"
    )
    return editor.rewrite(title, {outer: swapped}, is_safe=False, since="2.7")
