import libcst as cst

from dynamolint.api import Editor, Rewrite, require, values

_TRACEABLE = ("vmap", "grad", "grad_and_value", "jacrev", "jacfwd", "hessian")
# Dynamo leaves the function eager as it stands. Once it is really compiled, these raise.
_DIFFERENTIATING_AGAIN = (
    "create_graph",
    "retain_graph",
    "gradgradcheck",
    "forward_ad",
    "hvp",
    "vhp",
)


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
    require(not editor.caller_uses(*_DIFFERENTIATING_AGAIN) and _count_passes(editor) <= 1)
    # Dynamo turns NumPy's random numbers into torch's, which `vmap` refuses to draw.
    require(not (editor.caller_uses("numpy") and editor.caller_uses("random")))

    def called(call: cst.Call, first: str) -> str:
        rest = [editor.text(argument) for argument in call.args[1:]]
        return f"{editor.text(call.func)}({', '.join([first, *rest])})"

    swapped = called(inner, called(outer, editor.text(inner.args[0].value)))
    title = (
        "compile the transformed function, which then allows one backward pass and no double one"
    )
    return editor.rewrite(title, {outer: swapped}, is_safe=False, since="2.7")


def _count_passes(editor: Editor) -> int:
    """Count the backward passes that the file shows. A Jacobian or a Hessian takes many."""
    scopes = editor.scopes
    words = ("grad", "jacobian", "hessian")
    uses = (use for word in words for use in (*scopes.attributes[word], *scopes.variables[word]))
    names = [scopes.qualified(use) or "" for use in uses if not scopes.binder(use)]
    if any(name.startswith("torch.autograd.functional.") for name in names):
        return 2
    return len(scopes.attributes["backward"]) + names.count("torch.autograd.grad")
