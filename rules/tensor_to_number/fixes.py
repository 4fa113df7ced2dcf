from functools import partial

import libcst as cst

from dynamolint.api import (
    CannotFixError,
    Context,
    Editor,
    Rewrite,
    events,
    library_name,
    number_kind,
    require,
    surely,
    usage,
    values,
    without_branch,
)

_ARITHMETIC = (cst.Add, cst.Subtract, cst.Multiply, cst.Divide)
_CONVERSIONS = {"item": "", "float": ".float()", "int": ".long()", "bool": ".bool()"} | {
    name: f".{name}()" for name in ("sqrt", "exp", "sin", "cos", "tanh")
}
_REDUCTIONS = ("max", "min", "sum", "mean", "norm", "std", "var", "prod", "any", "all")
# A Python number is exact or a double. In a tensor of these it may overflow or round.
_NARROW_DTYPES = ("half", "float16", "bfloat16", "uint8", "int8", "int16")
_WIDE_DTYPES = ("double", "float64")


def keep_tensor(call: events.LibraryCall, context: Context, editor: Editor) -> Rewrite:
    return editor.first_of(
        partial(_with_plain_numbers, context),
        partial(without_branch, context),
        partial(_compute_with_tensor, call, context),
    )


def plain_form(context: Context) -> tuple[str, list[cst.BaseExpression]] | None:
    """Return `range` or `prod`, and its arguments, for a tensor that is made only to be read."""
    node = context.node
    verb = usage.verb_of(node)
    made = usage.subject_of(node, is_method=verb != "int")
    is_product = verb in ("item", "int") and usage.verb_of(made) == "prod"
    if is_product and isinstance(made, cst.Call):
        is_function = library_name(context.value(made.func)) == "torch.prod"
        made = (
            usage.subject_of(made, is_method=not is_function)
            if len(made.args) == is_function
            else None
        )
    if not isinstance(made, cst.Call) or any(one.keyword or one.star for one in made.args):
        return None
    name, given = library_name(context.value(made.func)), [one.value for one in made.args]
    if name == "torch.arange" and verb == "tolist":
        is_plain = all(number_kind(context.value(one)) == "int" for one in given)
        return ("range", given) if is_plain else None
    return ("prod", given) if is_product and name == "torch.tensor" and len(given) == 1 else None


def _with_plain_numbers(context: Context, editor: Editor) -> Rewrite:
    form = plain_form(context)
    if form is None:
        raise CannotFixError
    verb, given = form
    written = ", ".join(map(editor.text, given))
    if verb == "prod":
        require(editor.kinds(given[0]) == {"shape"})
        title = "use `math.prod`, which gives an int also for a shape without dimensions"
        return editor.rewrite(
            title, {context.node: f"{editor.module('math')}.prod({written})"}, is_safe=False
        )
    # The length of something, or its `ndim`, is a number whose kind is not followed.
    require(all(editor.kinds(one) <= {"int", "number"} for one in given))
    scopes = editor.scopes
    require(not any(map(scopes.binder, (*scopes.variables["list"], *scopes.variables["range"]))))
    title = "count with `range`, which is empty where `arange` would raise"
    return editor.rewrite(title, {context.node: f"list(range({written}))"}, is_safe=False)


def _value_of(operand: cst.CSTNode, context: Context) -> values.Value:
    """The other operand may not have been evaluated yet, but a name can be looked up."""
    return context.variable(operand) if isinstance(operand, cst.Name) else context.value(operand)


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
