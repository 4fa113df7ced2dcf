from collections.abc import Sequence

import libcst as cst

from dynamolint.api import Editor, Rewrite, constant_of, dotted_name, require, values, walk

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
# Compiled forward mode raises or goes wrong on much else, such as norms, views and powers.
_FORWARD_MODE = ("jvp", "jacfwd", "hessian")
_SMOOTH = ("sin", "cos", "exp", "tanh", "sum")
# The backward of fused attention cannot be batched in a graph.
_ATTENDING = (
    *("scaled_dot_product_attention", "MultiheadAttention", "Transformer"),
    *("TransformerEncoderLayer", "TransformerDecoderLayer", "transformers", "diffusers", "timm"),
)
_TITLE = "compile the transformed function, which then allows one backward pass and no double one"


def compile_outside(
    under: Sequence[values.Transform], wrapper: values.Compiled, editor: Editor
) -> Rewrite:
    outer, inner = under[0].site.node, wrapper.site.node
    require(all(one.name in _TRACEABLE for one in under[1:]) and wrapper.label == "torch.compile")
    require(isinstance(outer, cst.Call) and outer.args)
    assert isinstance(outer, cst.Call)
    require(not editor.caller_uses(*_DIFFERENTIATING_AGAIN) and _count_passes(editor) <= 1)
    # Dynamo turns NumPy's random numbers into torch's, which `vmap` refuses to draw.
    require(not (editor.caller_uses("numpy") and editor.caller_uses("random")))
    require(not editor.project_uses(*_ATTENDING))
    if any(one.name in _FORWARD_MODE for one in under):
        require(len(under) == 1 and under[0].function is wrapper and _is_smooth(wrapper.target))
    if under[0].name == "jvp":
        text = _with_lambda(outer, _compiling(wrapper, editor), editor)
    elif outer.args[0].value is inner:
        text = _swapped(outer, inner, editor)
    else:
        require((editor.scopes.qualified(outer.func) or "").endswith(f".{under[0].name}"))
        text = _compiling(wrapper, editor).replace("...", editor.text(outer), 1)
    require(under[0].name in (*_TRACEABLE, "jvp"))
    return editor.rewrite(_TITLE, {outer: text}, is_safe=False, since="2.7")


def _is_smooth(function: values.Value) -> bool:
    """Whether it only adds, multiplies and applies a few elementwise methods."""
    if not isinstance(function, values.Function):
        return False
    for part in walk(function.node.body):
        match part:
            case cst.Call(func=cst.Attribute(attr=cst.Name(value=verb))) if verb in _SMOOTH:
                continue
            case cst.BinaryOperation(operator=cst.Add() | cst.Subtract() | cst.Multiply()):
                continue
            case cst.Call() | cst.BinaryOperation() | cst.Subscript() | cst.AugAssign():
                return False
    return True


def _swapped(outer: cst.Call, inner: cst.CSTNode, editor: Editor) -> str:
    require(isinstance(inner, cst.Call) and inner.args)
    assert isinstance(inner, cst.Call)
    require(not (inner.args[0].keyword or inner.args[0].star))

    def called(call: cst.Call, first: str) -> str:
        rest = [editor.text(argument) for argument in call.args[1:]]
        return f"{editor.text(call.func)}({', '.join([first, *rest])})"

    return called(inner, called(outer, editor.text(inner.args[0].value)))


def _compiling(wrapper: values.Compiled, editor: Editor) -> str:
    """Return a call with the options of the inner compile, which is then traced through."""
    options = []
    for name, value in wrapper.keywords.items():
        require(isinstance(value, values.Constant) and isinstance(value.value, str | int | None))
        options.append(f", {name}={constant_of(value)!r}")
    given = getattr(wrapper.site.node, "args", ())
    require(not any(one.star for one in given))
    return f"{editor.module('torch')}.compile(...{''.join(options)})"


def _with_lambda(call: cst.Call, compiling: str, editor: Editor) -> str:
    """`jvp` calls its function at once, and `torch.compile(jvp)` finds nothing to trace."""
    require(len(call.args) == 3 and not any(one.keyword or one.star for one in call.args))
    require((editor.scopes.qualified(call.func) or "").endswith(".jvp"))
    function, *given = (editor.text(one) for one in call.args)
    require(dotted_name(call.args[0].value) and function.partition(".")[0] != "pair")
    require(not isinstance(editor.scopes.scope(call), cst.ClassDef))
    inner = f"lambda *pair: {editor.text(call.func)}({function}, *pair)"
    return f"{compiling.replace('...', inner, 1)}({', '.join(given)})"


def _count_passes(editor: Editor) -> int:
    """Count the backward passes that the file shows. A Jacobian or a Hessian takes many."""
    scopes = editor.scopes
    words = ("grad", "jacobian", "hessian")
    uses = (use for word in words for use in (*scopes.attributes[word], *scopes.variables[word]))
    names = [scopes.qualified(use) or "" for use in uses if not scopes.binder(use)]
    if any(name.startswith("torch.autograd.functional.") for name in names):
        return 2
    return len(scopes.attributes["backward"]) + names.count("torch.autograd.grad")
