import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, dotted_name, number_kind, require, values

_SIGNS: dict[type, str] = {cst.AddAssign: "+", cst.SubtractAssign: "-", cst.MultiplyAssign: "*"}


def fixed_shape(context: Context, editor: Editor) -> Rewrite:
    node, holder = context.node, editor.parent(context.node)
    assert isinstance(node, cst.Subscript)
    index, name = node.slice[0].slice, dotted_name(node.value)
    mask = index.value if isinstance(index, cst.Index) and len(node.slice) == 1 else None
    # Only a comparison of the tensor itself with a number is sure to have the tensor's shape.
    require(name and isinstance(mask, cst.Comparison) and dotted_name(mask.left) == name)
    assert isinstance(mask, cst.Comparison)
    link, *chained = mask.comparisons
    require(not chained and number_kind(context.value(link.comparator)))
    require(not isinstance(link.operator, cst.Is | cst.IsNot | cst.In | cst.NotIn))
    require(all(isinstance(one, values.Tensor) for one in context.value(node.value).options))
    where = f"{editor.module('torch')}.where({editor.text(mask)}, "
    if isinstance(holder, cst.AugAssign) and holder.target is node:
        require(
            type(holder.operator) in _SIGNS and isinstance(holder.value, cst.Integer | cst.Float)
        )
        tensor = editor.tensor(node.value)
        # `copy_` would round where the update raises, and refuses memory that overlaps.
        allowed = {"float"} if isinstance(holder.value, cst.Float) else {"int", "float"}
        require(not tensor.may_overlap and tensor.dtypes <= {*allowed, None})
        changed = f"{name} {_SIGNS[type(holder.operator)]} {editor.text(holder.value)}"
        update = f"{name}.copy_({where}{changed}, {name}))"
        is_safe = None not in tensor.dtypes
        title = "update with `torch.where`" + ", which casts to the tensor's dtype" * (not is_safe)
        return editor.rewrite(title, {holder: update}, is_safe=is_safe)
    call = editor.parent(holder)
    require(isinstance(holder, cst.Attribute) and holder.attr.value == "sum")
    require(isinstance(call, cst.Call) and call.func is holder and not call.args)
    editor.tensor(node.value)
    title = "sum with zeros in place of the rest, which may round differently"
    return editor.rewrite(title, {node: f"{where}{name}, 0)"}, is_safe=False)
