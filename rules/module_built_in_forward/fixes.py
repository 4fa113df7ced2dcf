import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, dotted_name, require, values, walk

_IN_PLACE = {cst.AddAssign: "add_", cst.SubtractAssign: "sub_"} | {
    cst.MultiplyAssign: "mul_",
    cst.DivideAssign: "div_",
}
_INITIALISERS = ("__init__", "_init_weights", "init_weights", "reset_parameters")
_NORMS = ("torch.nn.LayerNorm", "torch.nn.RMSNorm")


def without_weights(context: Context, editor: Editor) -> Rewrite:
    """A norm that is new on each call scales by one and shifts by zero."""
    call = context.node
    require(isinstance(call, cst.Call) and editor.scopes.qualified(call.func) in _NORMS)
    assert isinstance(call, cst.Call)
    require(call.args and not any(one.star for one in call.args))
    require(sum(not one.keyword for one in call.args) <= 2 and _is_only_called(call, editor))
    require("elementwise_affine" not in (dotted_name(one.keyword) for one in call.args))
    # In a plain function its weights may be all that lets `backward()` run.
    scopes = editor.scopes
    is_in_class = any(isinstance(up, cst.ClassDef) for up in scopes.ancestors(call))
    require(is_in_class or not editor.project_uses("backward"))
    last = call.args[-1]
    title = "build it without weights, which are new on each call and so are never trained"
    text = f"{editor.text(last)}, elementwise_affine=False"
    return editor.rewrite(title, {last: text}, is_safe=False, since="2.7")


def _is_only_called(layer: cst.CSTNode, editor: Editor) -> bool:
    scopes = editor.scopes
    match editor.parent(layer):
        case cst.Call(func=called):
            return called is layer
        case cst.Attribute(attr=cst.Name("to" | "cuda" | "cpu")) as moving:
            return _is_only_called(editor.parent(moving), editor)
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            function = scopes.scope(name)
            is_shared = any(isinstance(p, cst.Global | cst.Nonlocal) for p in walk(function))
            reads = scopes.reads(name)
            return not is_shared and all(isinstance(editor.parent(r), cst.Call) for r in reads)
    return False


def in_place(context: Context, editor: Editor) -> Rewrite:
    update = context.node
    assert isinstance(update, cst.AugAssign)
    method = _IN_PLACE.get(type(update.operator))
    require(method and dotted_name(update.target))
    require(editor.kinds(update.value) <= {"tensor", "int", "float", "unknown"})
    text = f"{editor.text(update.target)}.{method}({editor.text(update.value)})"
    title = f"use `{method}`, which does the same as long as this is a tensor"
    return editor.rewrite(title, {update: text}, is_safe=False)


def as_local(context: Context, editor: Editor) -> Rewrite:
    """Keep a moved buffer in a variable, if only the rest of this method reads it."""
    move, function, scopes = context.node, context.function, editor.scopes
    assert isinstance(move, cst.Assign)
    target = move.targets[0].target
    assert isinstance(target, cst.Attribute)
    name, written = target.attr.value, dotted_name(target)
    require(isinstance(function, cst.FunctionDef) and len(move.targets) == 1 and written)
    assert isinstance(function, cst.FunctionDef)
    require(editor.parent(editor.parent(move)) is function.body and not name.startswith("__"))
    require(not any(scopes.is_inside(one, function) for one in scopes.variables[name]))
    changes: dict[cst.CSTNode | tuple[cst.CSTNode, cst.CSTNode], str] = {target: name}
    for use in scopes.attributes[name]:
        if scopes.scope(use) is function and not scopes.is_inside(use, move):
            require(dotted_name(use) == written and scopes.is_before(move, use))
            require(not scopes.binder(use) and not scopes.is_written(use))
            require(_is_only_computed_with(use, editor))
            changes[use] = name
    require(not _is_read_elsewhere(target, function, context))
    title = (
        f"keep the moved tensor in a variable, which leaves `{written}` as it was and where it was"
    )
    return editor.rewrite(title, changes, is_safe=False)


def _is_read_elsewhere(buffer: cst.Attribute, method: cst.CSTNode, context: Context) -> bool:
    """Initialisers come before any move, and the `self` of an unrelated class is another object."""
    name, owner = buffer.attr.value, context.value(buffer.value)
    if not isinstance(owner, values.Instance):
        return True
    bases = {cls.name for cls in owner.cls.ancestors}
    for scopes in context.project_scopes(f".{name}"):
        for use in scopes.attributes[name]:
            function = scopes.scope(use)
            if function is method or isinstance(scopes.binder(use), cst.Assign):
                continue
            if isinstance(function, cst.FunctionDef) and function.name.value in _INITIALISERS:
                continue
            cls = next((up for up in scopes.ancestors(use) if isinstance(up, cst.ClassDef)), None)
            if cls is None or dotted_name(use.value) != "self" or cls.name.value in bases:
                return True
            if scopes.variables[owner.cls.name] or scopes.attributes[owner.cls.name]:
                return True
    return False


def _is_only_computed_with(use: cst.CSTNode, editor: Editor) -> bool:
    return isinstance(editor.parent(use), cst.Subscript | cst.BinaryOperation | cst.Attribute)
