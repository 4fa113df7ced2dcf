import libcst as cst

from dynamolint.api import (
    CannotFixError,
    Context,
    Editor,
    Rewrite,
    Site,
    dotted_name,
    options_of,
    remove_statement,
    require,
    values,
    walk,
)

_READING_A_GRADIENT = ("grad", "_grad", "retains_grad")
# With any of these, a program may differentiate, or have a framework do it.
_DIFFERENTIATING = (
    *_READING_A_GRADIENT,
    *("backward", "autograd", "grad_fn", "is_leaf", "register_hook", "optim", "checkpoint"),
    *("func", "functorch", "training_step", "Trainer"),
)
_RECURRENT = {f"torch.nn.{name}{cell}" for name in ("RNN", "LSTM", "GRU") for cell in ("", "Cell")}
_TITLE = "drop `requires_grad`, since nothing in the project uses this tensor's gradient"


def _has_name(context: Context, *names: str) -> bool:
    return any(
        scopes.variables[name] or scopes.attributes[name] or name in scopes.strings
        for scopes in context.project_scopes(*names)
        for name in names
    )


def _is_program(context: Context) -> bool:
    """The unseen callers of a library's function may do anything with its result."""
    return context.wrapper is not None and context.wrapper.is_called and context.is_in_script


def _never_differentiates(context: Context) -> bool:
    reads_flag = (
        not scopes.binder(use)
        for scopes in context.project_scopes("requires_grad")
        for use in scopes.attributes["requires_grad"]
    )
    return (
        _is_program(context) and not _has_name(context, *_DIFFERENTIATING) and not any(reads_flag)
    )


def _needs_no_gradient(node: cst.CSTNode, context: Context, editor: Editor) -> bool:
    """Whether a value is only detached, or starts a recurrent layer, whose weights need one."""
    scopes, holder = editor.scopes, editor.parent(node)
    match holder:
        case cst.Attribute(attr=cst.Name("detach")):
            return True
        case cst.Attribute(attr=cst.Name("to" | "cuda")):
            return _needs_no_gradient(editor.parent(holder), context, editor)
        case cst.Element():
            return _needs_no_gradient(editor.parent(holder), context, editor)
        case cst.Arg():
            callee = getattr(editor.parent(holder), "func", None)
            return _is_recurrent(callee, context) and not _may_freeze(context)
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            is_local = isinstance(scopes.scope(name), cst.FunctionDef)
            later = [read for read in scopes.reads(name) if name in scopes.reaching(read)]
            return (
                is_local
                and len(scopes.bindings(name)) == 1
                and not any(scopes.is_inside(read, holder) for read in later)
                and all(_needs_no_gradient(read, context, editor) for read in later)
            )
    return False


def _is_recurrent(callee: cst.CSTNode | None, context: Context) -> bool:
    match callee:
        case cst.Attribute(value=cst.Name() as owner, attr=cst.Name(value=name)):
            found = context.variable(owner)
            layer = context.attribute(found, name) if isinstance(found, values.Instance) else None
            return isinstance(layer, values.Instance) and layer.cls.name in _RECURRENT
    return False


def _may_freeze(context: Context) -> bool:
    return any(
        any(map(scopes.binder, scopes.attributes["requires_grad"]))
        or any(
            getattr(scopes.parent(use), "args", ()) for use in scopes.attributes["requires_grad_"]
        )
        for scopes in context.project_scopes(".requires_grad")
    )


def _is_true(node: cst.CSTNode) -> bool:
    """Clearing the flag allows `.numpy()` and writing in place, so that is never needless."""
    return dotted_name(node) == "True"


def _is_plain(node: cst.CSTNode) -> bool:
    return not any(isinstance(part, cst.Call | cst.NamedExpr) for part in walk(node))


def without_keyword(context: Context, editor: Editor) -> Rewrite:
    call = context.node
    require(isinstance(call, cst.Call))
    assert isinstance(call, cst.Call)
    flags = [one for one in call.args[1:] if dotted_name(one.keyword) == "requires_grad"]
    require(flags and _is_plain(flags[0]))
    require(_needs_no_gradient(call, context, editor) or _never_differentiates(context))
    before = call.args[call.args.index(flags[0]) - 1]
    return editor.rewrite(_TITLE, {(before, flags[0]): editor.text(before)}, is_safe=False)


def without_call(context: Context, editor: Editor) -> Rewrite:
    call = context.node
    require(isinstance(call, cst.Call) and isinstance(call.func, cst.Attribute))
    assert isinstance(call, cst.Call)
    assert isinstance(call.func, cst.Attribute)
    tensor, statement = call.func.value, editor.parent(call)
    require(all(_is_true(one.value) for one in call.args))
    require(not options_of(context.value(tensor), values.Instance))
    made_by = editor.scopes.qualified(getattr(tensor, "func", call))
    is_new = made_by in ("torch.zeros", "torch.ones", "torch.randn", "torch.rand")
    is_spared = is_new and _needs_no_gradient(call, context, editor)
    require(is_spared or _never_differentiates(context))
    if isinstance(statement, cst.Expr) and _is_plain(tensor):
        return remove_statement(Site(context.site.source, statement), _TITLE)
    return editor.rewrite(_TITLE, {call: editor.operand(tensor)}, is_safe=False)


def without_assignment(context: Context, editor: Editor) -> Rewrite:
    statement = editor.scopes.binder(context.node)
    require(isinstance(statement, cst.Assign) and len(statement.targets) == 1)
    assert isinstance(statement, cst.Assign)
    require(statement.targets[0].target is context.node and _is_plain(statement))
    require(_is_true(statement.value))
    require(_never_differentiates(context))
    return remove_statement(Site(context.site.source, statement), _TITLE)


def without_retaining(context: Context, editor: Editor) -> Rewrite:
    call, statement = context.node, editor.parent(context.node)
    require(isinstance(statement, cst.Expr) and isinstance(call, cst.Call) and _is_plain(call.func))
    require(_is_program(context) and not _has_name(context, *_READING_A_GRADIENT))
    title = "remove it, since nothing in the project reads a `.grad`"
    return remove_statement(Site(context.site.source, statement), title)


def as_detach(context: Context, editor: Editor) -> Rewrite:
    match context.node:
        case cst.Call(args=[cst.Arg(keyword=None, star="", value=tensor), *flags]) as call:
            is_off = all(
                editor.text(one).replace(" ", "") == "requires_grad=False" for one in flags
            )
            require(is_off and editor.tensor(tensor))
            title = "use `.detach()`, which is what `Variable` does"
            return editor.rewrite(title, {call: f"{editor.operand(tensor)}.detach()"}, is_safe=True)
    raise CannotFixError
