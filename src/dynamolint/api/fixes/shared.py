"""Fixes that mend the faults of more than one rule."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.kinds import defining_class, library_name, underlying
from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.domain.tensor_facts import PRODUCT_AT
from dynamolint.analysis.domain.tensors import Array
from dynamolint.analysis.domain.values import SHAPE, Function, Instance, Value, force
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.models.torch.tables.tensors import MODULE_ATTRIBUTES
from dynamolint.api.context import Context
from dynamolint.api.fixes.editor import Editor, require
from dynamolint.project.trees import dotted_name, walk

_RUNNING_THE_MODULE = ("forward", "compile")


def compile_in_place(wrapper: Compiled, editor: Editor) -> Rewrite:
    """Turn `torch.compile(module)` into `module.compile()`, which leaves the module itself."""
    call, module = wrapper.site.node, wrapper.target
    # On torch's own layers, `.compile()` finds nothing to trace.
    require(isinstance(module, Instance) and defining_class(module.cls, "forward"))
    assert isinstance(module, Instance)
    require(not any(defining_class(module.cls, name) for name in ("compile", "__call__")))
    require(wrapper.label == "torch.compile" and isinstance(call, cst.Call) and call.args)
    assert isinstance(call, cst.Call)
    require(not call.args[0].keyword and not call.args[0].star)
    statement, original = editor.parent(call), call.args[0].value
    given = editor.operand(original)
    method = f".compile({', '.join(editor.text(argument) for argument in call.args[1:])})"
    text = given + method
    holder: cst.CSTNode = original
    if not isinstance(statement, cst.Expr):
        require(isinstance(statement, cst.Assign) and len(statement.targets) == 1)
        assert isinstance(statement, cst.Assign)
        holder = statement.targets[0].target
        require(name := dotted_name(holder))
        _require_original_unused(original, holder, editor)
        if name != given:
            options = (part for option in call.args[1:] for part in walk(option))
            require(name not in map(dotted_name, options))  # they would read the new value
            text = f"{name} = {given}\n{editor.indent_of(statement)}{name}{method}"
    uses = [use for use in _uses(holder, editor) if not editor.scopes.is_inside(use, statement)]
    runs = [_runs_compiled(module, use, editor) for use in uses]
    require(True in runs and False not in runs)
    require(not editor.project_uses("_orig_mod", "OptimizedModule"))
    title = "use `module.compile()`, after which its calls are compiled and its keys have no prefix"
    return editor.rewrite(title, {statement: text}, is_safe=False, since="2.2")


def _uses(holder: cst.CSTNode, editor: Editor) -> list[cst.CSTNode]:
    """Return the places that read a variable or an attribute."""
    scopes = editor.scopes
    if isinstance(holder, cst.Name):
        return [read for target in scopes.bindings(holder)[:1] for read in scopes.reads(target)]
    require(isinstance(holder, cst.Attribute))
    assert isinstance(holder, cst.Attribute)
    return [use for use in scopes.attributes[holder.attr.value] if not scopes.binder(use)]


def _require_original_unused(original: cst.CSTNode, holder: cst.CSTNode, editor: Editor) -> None:
    """Whoever kept the uncompiled module, to compare or to fall back on, would lose it."""
    if isinstance(original, cst.Call):
        return
    scopes = editor.scopes
    is_rebound = dotted_name(original) == dotted_name(holder)
    if isinstance(original, cst.Name):
        targets: list[cst.CSTNode] = [*scopes.reaching(original)]
    else:
        require(isinstance(original, cst.Attribute) and is_rebound)
        assert isinstance(original, cst.Attribute)
        targets = list(filter(scopes.binder, scopes.attributes[original.attr.value]))
    made = [scopes.binder(target) for target in targets]
    require(made and all(_assigns_a_result(statement) for statement in made))
    for use in _uses(original, editor):
        member = scopes.parent(use)
        if use is original or (is_rebound and scopes.is_before(original, use)):
            continue
        require(isinstance(member, cst.Attribute) and member.attr.value in MODULE_ATTRIBUTES)
        assert isinstance(member, cst.Attribute)
        require(member.attr.value not in _RUNNING_THE_MODULE)


def _assigns_a_result(statement: cst.CSTNode | None) -> bool:
    is_single = isinstance(statement, cst.Assign) and len(statement.targets) == 1
    return is_single and isinstance(getattr(statement, "value", None), cst.Call)


def _runs_compiled(module: Instance, use: cst.CSTNode, editor: Editor) -> bool | None:
    """Whether a use may call the module (true), or runs a `forward` that stays eager (false)."""
    holder = editor.parent(use)
    if isinstance(holder, cst.Attribute):
        return _calls_itself(module, holder.attr.value, set())
    if isinstance(holder, cst.Arg):
        callee = getattr(editor.parent(holder), "func", holder)
        is_looked_at = (editor.scopes.qualified(callee) or "").startswith(("builtins.", "inspect."))
        return None if is_looked_at or _only_reads_members(callee, editor) else True
    return isinstance(holder, cst.Call | cst.Return | cst.Element | cst.Assign) or None


def _only_reads_members(callee: cst.CSTNode, editor: Editor) -> bool:
    """Whether it is a function of this file that takes only `.parameters()` and the like."""
    scopes = editor.scopes
    bound = scopes.reaching(callee) if isinstance(callee, cst.Name) else []
    function = scopes.binder(bound[0]) if len(bound) == 1 else None
    if not isinstance(function, cst.FunctionDef) or not function.params.params:
        return False
    holders = (
        scopes.parent(use) for one in function.params.params for use in scopes.reads(one.name)
    )
    return all(
        isinstance(up, cst.Attribute) and up.attr.value in MODULE_ATTRIBUTES for up in holders
    )


def _calls_itself(module: Instance, name: str, seen: set[str]) -> bool | None:
    if name == "forward":
        return False
    owner = defining_class(module.cls, name)
    method = force(owner.attributes[name]) if owner and name not in seen else None
    method = method and underlying(method)
    if not isinstance(method, Function) or not method.node.params.params:
        return None
    seen.add(name)
    receiver = method.node.params.params[0].name.value
    called = (dotted_name(part.func) for part in walk(method.node) if isinstance(part, cst.Call))
    own = [path.partition(".") for path in called if path and path.partition(".")[0] == receiver]
    verdicts = {_calls_itself(module, rest, seen) if rest else True for _, _, rest in own}
    return False if False in verdicts else True in verdicts or None


def without_numpy(given: Value, context: Context, editor: Editor) -> Rewrite:
    """Replace the `np.prod` of a shape that a value came from by Python's own."""
    here = [
        part for part in walk(context.node) if isinstance(part, cst.Call) and len(part.args) == 1
    ]
    for call in here:
        if (
            library_name(context.value(call.func)) == "numpy.prod"
            and context.value(call.args[0].value) is SHAPE
        ):
            require(not call.args[0].keyword and not call.args[0].star)
            require(editor.kinds(call.args[0].value) == {"shape"})
            require(_is_used_as_number(call, editor))
            title = "use `math.prod`, which gives a Python int"
            return editor.rewrite(
                title, {call.func: f"{editor.module('math')}.prod"}, is_safe=False
            )
    made = [site.node for site in map(PRODUCT_AT.of, options_of(given, Array)) if site]
    require(made)
    product, statement = made[0], editor.parent(made[0])
    require(isinstance(statement, cst.Assign) and isinstance(product, cst.Call))
    assert isinstance(statement, cst.Assign)
    assert isinstance(product, cst.Call)
    factors = product.args[0].value
    require(editor.kinds(factors) <= {"shape", "container", "int"})
    require(editor.kinds(factors, of_elements=True) <= {"int"})
    uses = (use for assigned in statement.targets for use in _uses(assigned.target, editor))
    require(all(_is_used_as_number(use, editor) for use in uses))
    title = "convert it to a Python int where it is computed"
    return editor.rewrite(title, {product: f"int({editor.text(product)})"}, is_safe=False)


def _is_used_as_number(node: cst.CSTNode, editor: Editor) -> bool:
    """A Python int lacks NumPy's methods, such as `item` and `astype`, and `~` is no `not`."""
    holder = editor.parent(node)
    while isinstance(holder, cst.BinaryOperation | cst.Comparison | cst.ComparisonTarget):
        holder = editor.parent(holder)
    is_inverted = isinstance(getattr(holder, "operator", None), cst.BitInvert)
    return not is_inverted and not isinstance(holder, cst.Attribute | cst.Subscript)
