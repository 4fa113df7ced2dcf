import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, require, walk

_CLOCKS = tuple(
    f"time.{name}{unit}"
    for name in ("time", "perf_counter", "monotonic", "process_time")
    for unit in ("", "_ns")
)
_COMPILING = ("torch.compiler.is_compiling", "torch._dynamo.is_compiling")


def skip_clock(context: Context, editor: Editor) -> Rewrite:
    """The fix of DYN301 comes first, and puts the messages that show the time under a guard."""
    call = context.node
    require(isinstance(call, cst.Call) and editor.scopes.qualified(call.func) in _CLOCKS)
    require(_is_unused_while_compiling(call, editor, set()))
    text = f"0 if {editor.module('torch')}.compiler.is_compiling() else {editor.text(call)}"
    text = text if isinstance(editor.parent(call), cst.Assign) else f"({text})"
    title = "skip the clock while compiling, when nothing uses the time"
    return editor.rewrite(title, {call: text}, is_safe=False, since="2.3")


def _is_unused_while_compiling(node: cst.CSTNode, editor: Editor, seen: set[cst.CSTNode]) -> bool:
    scopes, holder = editor.scopes, editor.parent(node)
    if node in seen or _is_guarded(node, editor):
        return True
    seen.add(node)
    match holder:
        case cst.BinaryOperation(operator=cst.Add() | cst.Subtract() | cst.Multiply()):
            return _is_unused_while_compiling(holder, editor, seen)
        case cst.BinaryOperation(operator=cst.Divide(), left=left) if left is node:
            return _is_unused_while_compiling(holder, editor, seen)
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            function = scopes.scope(name)
            is_local = isinstance(function, cst.FunctionDef) and not any(
                isinstance(part, cst.Global | cst.Nonlocal) for part in walk(function)
            )
            reads = scopes.reads(name)
            updates = (scopes.binder(one) for one in scopes.bindings(name))
            return (
                is_local
                and not scopes.variables["locals"]
                and not any(isinstance(one, cst.AugAssign) for one in updates)
                and all(scopes.scope(read) is function for read in reads)
                and all(_is_unused_while_compiling(read, editor, seen) for read in reads)
            )
    return False


def _is_guarded(node: cst.CSTNode, editor: Editor) -> bool:
    for holder in editor.scopes.ancestors(node):
        match holder:
            case cst.If(
                test=cst.UnaryOperation(operator=cst.Not(), expression=cst.Call(func=asked))
            ) if holder.body is node and editor.scopes.qualified(asked) in _COMPILING:
                return True
        node = holder
    return False
