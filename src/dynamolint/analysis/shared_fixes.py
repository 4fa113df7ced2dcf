"""Fixes that mend the faults of more than one rule."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.context import Context
from dynamolint.analysis.joins import options_of
from dynamolint.analysis.kinds import defining_class, library_name
from dynamolint.analysis.observations import Rewrite
from dynamolint.analysis.rewriting import Editor, require
from dynamolint.analysis.values import SHAPE, Array, Compiled, Instance, Value
from dynamolint.project.trees import dotted_name, walk


def compile_in_place(wrapper: Compiled, editor: Editor) -> Rewrite:
    """Turn `torch.compile(module)` into `module.compile()`, which leaves the module itself."""
    call, module = wrapper.site.node, wrapper.target
    # On torch's own layers, `.compile()` finds nothing to trace.
    require(isinstance(module, Instance) and defining_class(module.cls, "forward"))
    require(wrapper.label == "torch.compile" and isinstance(call, cst.Call) and call.args)
    assert isinstance(call, cst.Call)
    require(not call.args[0].keyword and not call.args[0].star)
    statement, given = editor.parent(call), editor.operand(call.args[0].value)
    method = f".compile({', '.join(editor.text(argument) for argument in call.args[1:])})"
    text = given + method
    if not isinstance(statement, cst.Expr):
        require(isinstance(statement, cst.Assign) and len(statement.targets) == 1)
        assert isinstance(statement, cst.Assign)
        name = dotted_name(statement.targets[0].target)
        require(name)
        if name != given:
            text = f"{name} = {given}\n{editor.indent_of(statement)}{name}{method}"
    title = "use `module.compile()`, after which its calls are compiled and its keys have no prefix"
    return editor.rewrite(title, {statement: text}, is_safe=False, since="2.2")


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
            title = "use `math.prod`, which gives a Python int"
            return editor.rewrite(
                title, {call.func: f"{editor.module('math')}.prod"}, is_safe=False
            )
    made = [array.product_at for array in options_of(given, Array) if array.product_at]
    require(made and isinstance(editor.parent(made[0].node), cst.Assign))
    title = "convert it to a Python int where it is computed"
    return editor.rewrite(title, {made[0].node: f"int({editor.text(made[0].node)})"}, is_safe=False)
