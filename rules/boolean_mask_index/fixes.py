from functools import partial

import libcst as cst

from dynamolint.api import (
    CannotFixError,
    Context,
    Editor,
    Rewrite,
    dotted_name,
    number_kind,
    require,
    surely,
    values,
    walk,
    without_branch,
)

_SIGNS: dict[type, str] = {cst.AddAssign: "+", cst.SubtractAssign: "-", cst.MultiplyAssign: "*"}
_LOSSES = ("torch.nn.functional.cross_entropy", "torch.nn.functional.nll_loss")


def fixed_shape(context: Context, editor: Editor) -> Rewrite:
    fixes = (_with_own_mask, _reduce_whole, _ignore_labels)
    return editor.first_of(*(partial(fix, context) for fix in (without_branch, *fixes)))


def _with_own_mask(context: Context, editor: Editor) -> Rewrite:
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


def _selection(node: cst.CSTNode) -> tuple[cst.CSTNode, cst.CSTNode]:
    match node:
        case cst.Subscript(slice=[cst.SubscriptElement(cst.Index(mask))]):
            return node.value, mask
    raise CannotFixError


def _repeatable_mask(mask: cst.CSTNode, context: Context, editor: Editor) -> str:
    """Return the text of a mask that is boolean for every caller, and can be written again."""
    require(not any(isinstance(part, cst.Call | cst.NamedExpr) for part in walk(mask)))
    tensors = surely(context.value(mask), values.Tensor)
    require(tensors and all(one.dtype == "bool" for one in tensors))
    require(editor.tensor(mask).dtypes <= {"bool", None})
    return editor.operand(mask)


def _reduction_of(node: cst.CSTNode, editor: Editor) -> tuple[cst.Call, str]:
    """Return the call that sums or averages all of an expression, and which it does."""
    holder = editor.parent(node)
    call = editor.parent(holder)
    if not isinstance(call, cst.Call) or len(call.args) != isinstance(holder, cst.Arg):
        raise CannotFixError
    is_method = isinstance(holder, cst.Attribute) and call.func is holder
    name = (
        f"torch.{holder.attr.value}"
        if is_method and isinstance(holder, cst.Attribute)
        else editor.scopes.qualified(call.func)
    )
    require(name in ("torch.sum", "torch.mean"))
    # A mean accumulates in full precision, where the sum that replaces it may overflow.
    require(not editor.caller_uses("half", "float16"))
    return call, str(name).removeprefix("torch.")


def _reduce_whole(context: Context, editor: Editor) -> Rewrite:
    call, verb = _reduction_of(context.node, editor)
    tensor, selector = _selection(context.node)
    mask = _repeatable_mask(selector, context, editor)
    require(surely(context.value(tensor), values.Tensor))
    editor.tensor(tensor)
    # The mask may cover only the first dimensions, so the others are reduced beforehand.
    each = f"{editor.operand(tensor)}.unsqueeze(-1).flatten({mask}.dim()).{verb}(-1)"
    text = f"{editor.module('torch')}.where({editor.text(selector)}, {each}, 0).sum()"
    if verb == "mean":
        text = f"{text}.div({mask}.sum())"
    title = f"take the {verb} with zeros in place of the rest, which may round differently"
    return editor.rewrite(title, {call: text}, is_safe=False)


def _ignore_labels(context: Context, editor: Editor) -> Rewrite:
    """The labels are read last, so all of the call is known when their finding is made."""
    call = editor.parent(editor.parent(context.node))
    require(isinstance(call, cst.Call) and editor.scopes.qualified(call.func) in _LOSSES)
    assert isinstance(call, cst.Call)
    given, options = call.args[:2], call.args[2:]
    require(len(given) == 2 and given[1].value is context.node)
    require(not any(one.keyword or one.star for one in given))
    for option in options:
        is_reduced = getattr(option.value, "evaluated_value", None) in ("mean", "sum")
        name = dotted_name(option.keyword)
        require(name in ("weight", "label_smoothing") or (name == "reduction" and is_reduced))
    (scores, selector), (labels, same) = (_selection(one.value) for one in given)
    require(editor.text(selector) == editor.text(same) and dotted_name(labels))
    mask = _repeatable_mask(same, context, editor)
    # Probabilities have no label that is ignored.
    dtypes = editor.tensor(labels).dtypes
    require(dtypes == {"int"} or (dtypes <= {"int", None} and _drops_a_label(same, labels, editor)))
    editor.tensor(scores)
    rows, name = f".flatten(0, {mask}.dim() - 1)", editor.text(labels)
    changes = {
        given[0].value: editor.operand(scores) + rows,
        given[1].value: f"{name}.index_put((~{mask},), {name}.new_tensor(-100)){rows}",
    }
    title = "give the other rows the ignored label, after which their scores must be finite too"
    return editor.rewrite(title, changes, is_safe=False)


def _drops_a_label(mask: cst.CSTNode, labels: cst.CSTNode, editor: Editor) -> bool:
    """Whether the mask is `labels != something`, which is said only of class numbers."""
    if isinstance(mask, cst.Name):
        made = [editor.scopes.binder(one) for one in editor.scopes.reaching(mask)]
        mask = made[0].value if len(made) == 1 and isinstance(made[0], cst.Assign) else mask
    match mask:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(cst.NotEqual())]):
            return dotted_name(left) == dotted_name(labels)
    return False
