import libcst as cst

from dynamolint.api import TENSOR_ATTRIBUTES, Context, Editor, Rewrite, facts, require, values

# The copy of a leaf is a leaf with a gradient of its own, which a clone of its values is not.
_MAKING_LEAVES = ("requires_grad", "requires_grad_", "Variable")


def as_clone(context: Context, editor: Editor) -> Rewrite:
    call = context.node
    require(isinstance(call, cst.Call) and len(call.args) == 1 and not call.args[0].star)
    assert isinstance(call, cst.Call)
    given = call.args[0].value
    tensors = context.value(given).options
    require(all(type(one) is values.Tensor and not facts.PARAMETER.of(one) for one in tensors))
    require(not editor.tensor(given).may_overlap)
    if not isinstance(given, cst.BinaryOperation):
        require(not editor.project_uses(*_MAKING_LEAVES) and editor.has_one_caller(call))
    require(not _has_own_attribute(call, editor))
    title = "use `.detach().clone()`, which copies the values but no gradient or attribute"
    return editor.rewrite(title, {call: f"{editor.operand(given)}.detach().clone()"}, is_safe=False)


def _has_own_attribute(copy: cst.CSTNode, editor: Editor) -> bool:
    """Whether code reads something from the copy that was attached to the original."""
    match editor.parent(copy):
        case cst.Attribute(attr=cst.Name(value=name)):
            return name not in TENSOR_ATTRIBUTES
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as variable)]):
            holders = (editor.parent(read) for read in editor.scopes.reads(variable))
            names = (one.attr.value for one in holders if isinstance(one, cst.Attribute))
            return not TENSOR_ATTRIBUTES.issuperset(names)
    return False
