import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, events, number_kind, require, surely, values

_ARITHMETIC = (cst.Add, cst.Subtract, cst.Multiply, cst.Divide)
_ORDERINGS = (
    *(cst.Equal, cst.NotEqual, cst.LessThan, cst.LessThanEqual),
    *(cst.GreaterThan, cst.GreaterThanEqual),
)
_CONVERSIONS = {"item": "", "float": ".float()", "int": ".long()", "bool": ".bool()"} | {
    name: f".{name}()" for name in ("sqrt", "exp", "sin", "cos", "tanh")
}
_REDUCTIONS = ("max", "min", "sum", "mean", "norm", "std", "var", "prod", "any", "all")
# A Python number is exact or a double. In a tensor of these it may overflow or round.
_NARROW_DTYPES = ("half", "float16", "bfloat16", "uint8", "int8", "int16")
_WIDE_DTYPES = ("double", "float64")


def keep_tensor(call: events.LibraryCall, context: Context, editor: Editor) -> Rewrite:
    is_in_arithmetic = isinstance(editor.parent(context.node), cst.BinaryOperation)
    return (_compute_with_tensor if is_in_arithmetic else _assert_on_tensor)(call, context, editor)


def _assert_on_tensor(call: events.LibraryCall, context: Context, editor: Editor) -> Rewrite:
    """Dynamo keeps an `assert` in the graph if its test is a tensor and it formats no message."""
    node = context.node
    require(call.name == "torch.Tensor.item" and isinstance(node, cst.Call))
    assert isinstance(node, cst.Call)
    test: cst.CSTNode = node
    holder = editor.parent(node)
    holder = editor.parent(holder) if isinstance(holder, cst.ComparisonTarget) else holder
    if isinstance(holder, cst.Comparison):
        (link, *more), test = holder.comparisons, holder
        other = link.comparator if holder.left is node else holder.left
        require(not more and isinstance(link.operator, _ORDERINGS) and _is_number(other, context))
        require(not editor.caller_uses(*_NARROW_DTYPES))
    statement = editor.parent(test)
    require(isinstance(statement, cst.Assert) and isinstance(node.func, cst.Attribute))
    assert isinstance(statement, cst.Assert)
    assert isinstance(node.func, cst.Attribute)
    message = statement.msg
    is_joined = isinstance(message, cst.ConcatenatedString) and message.evaluated_value is not None
    require(statement.test is test and (is_joined or isinstance(message, cst.SimpleString | None)))
    require(not editor.is_caught("AssertionError"))
    title = "assert in the graph, which raises RuntimeError and tests in the tensor's dtype"
    return editor.rewrite(
        title, {node: editor.operand(node.func.value)}, is_safe=False, since="2.1"
    )


def _value_of(operand: cst.CSTNode, context: Context) -> values.Value:
    """The other operand may not have been evaluated yet, but a name can be looked up."""
    return context.variable(operand) if isinstance(operand, cst.Name) else context.value(operand)


def _is_number(node: cst.CSTNode, context: Context) -> bool:
    is_literal = isinstance(node, cst.Integer | cst.Float)
    return is_literal or number_kind(_value_of(node, context)) is not None


def _compute_with_tensor(call: events.LibraryCall, context: Context, editor: Editor) -> Rewrite:
    node, holder = context.node, editor.parent(context.node)
    require(call.verb in _CONVERSIONS and isinstance(node, cst.Call) and len(call.operands) == 1)
    require(isinstance(holder, cst.BinaryOperation) and isinstance(holder.operator, _ARITHMETIC))
    assert isinstance(node, cst.Call)
    assert isinstance(holder, cst.BinaryOperation)
    other = holder.left if holder.right is node else holder.right
    known = _value_of(other, context)
    require(surely(known, values.Tensor) and len(known.options) == 1)
    require(call.verb != "bool" or isinstance(holder.operator, cst.Multiply))
    is_method = call.receiver is not None
    require(isinstance(node.func, cst.Attribute) if is_method else len(node.args) == 1)
    source = (
        node.func.value
        if is_method and isinstance(node.func, cst.Attribute)
        else node.args[0].value
    )
    require(len(call.operands[0].options) == 1)
    tensor, beside = editor.tensor(source), editor.tensor(other)
    # Two tensors of truth values would add up to a truth value.
    require("bool" not in beside.dtypes or call.verb not in ("item", "bool"))
    # A number carries no gradient, and has no shape.
    kept = f"{editor.operand(source)}.detach(){'' if tensor.is_scalar else '.reshape(())'}"
    is_saved = isinstance(holder.operator, cst.Multiply | cst.Divide)
    if is_saved and not _is_reduction(source) and call.verb in ("item", "float", "int", "bool"):
        # The backward pass would read a later value through the shared memory.
        require(not tensor.may_change)
        kept += ".clone()"
    is_converted = call.verb != "float" or tensor.dtypes != {"float"}
    # The number's own dtype counts where it is computed with, or beside a tensor of no dimension.
    if beside.is_scalar or call.name.startswith("math."):
        require(not editor.caller_uses(*_NARROW_DTYPES))
    if beside.is_scalar or (call.verb == "float" and is_converted):
        require(not editor.caller_uses(*_WIDE_DTYPES))
    title = "keep it as a detached tensor, whose dtype and device then count in the arithmetic"
    title += ", and which gives NaN where `math` raises" * call.name.startswith("math.")
    return editor.rewrite(
        title, {node: kept + _CONVERSIONS[call.verb] * is_converted}, is_safe=False
    )


def _is_reduction(node: cst.CSTNode) -> bool:
    called = node.func if isinstance(node, cst.Call) else None
    return isinstance(called, cst.Attribute) and called.attr.value in _REDUCTIONS
