import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, events, require, surely, values

_ARITHMETIC = (cst.Add, cst.Subtract, cst.Multiply, cst.Divide)
_CONVERSIONS = {"item": "", "float": "", "int": ".long()", "bool": ".bool()"} | {
    name: f".{name}()" for name in ("sqrt", "exp", "sin", "cos", "tanh")
}


def keep_tensor(call: events.LibraryCall, context: Context, editor: Editor) -> Rewrite:
    node, holder = context.node, editor.parent(context.node)
    require(call.verb in _CONVERSIONS and isinstance(node, cst.Call) and len(call.operands) == 1)
    require(isinstance(holder, cst.BinaryOperation) and isinstance(holder.operator, _ARITHMETIC))
    assert isinstance(node, cst.Call)
    assert isinstance(holder, cst.BinaryOperation)
    other = holder.left if holder.right is node else holder.right
    known = context.variable(other) if isinstance(other, cst.Name) else context.value(other)
    require(surely(known, values.Tensor) and len(known.options) == 1)
    require(call.verb != "bool" or isinstance(holder.operator, cst.Multiply))
    is_method = call.receiver is not None
    require(isinstance(node.func, cst.Attribute) if is_method else len(node.args) == 1)
    source = (
        node.func.value
        if is_method and isinstance(node.func, cst.Attribute)
        else node.args[0].value
    )
    (tensor, *_) = surely(call.operands[0], values.Tensor)
    # A number carries no gradient, and has no shape.
    kept = f"{editor.operand(source)}.detach(){'' if tensor.is_scalar else '.reshape(())'}"
    title = "keep it as a detached tensor, whose dtype and device then count in the arithmetic"
    return editor.rewrite(title, {node: kept + _CONVERSIONS[call.verb]}, is_safe=False)
