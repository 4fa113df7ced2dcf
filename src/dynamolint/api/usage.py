"""Where a value comes from and goes to in the present function, for help that names it."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.models.torch.tables.tensors import operator
from dynamolint.api.context import Context
from dynamolint.project.trees import dotted_name, walk

CAPTURE_NUMBERS = "set `torch._dynamo.config.capture_scalar_outputs`"
CAPTURE_SHAPES = "set `torch._dynamo.config.capture_dynamic_output_shape_ops`"

_LONGEST_NAME = 40
_DECIDING = (cst.If, cst.While, cst.Assert, cst.IfExp)
_ITERATING = ("range", "zip", "enumerate", "reversed", "list", "sorted")


def named(node: cst.CSTNode | None, context: Context, otherwise: str = "it") -> str:
    """Return the code of a node in backticks, or other words if it is missing or long."""
    code = context.code(node) if node else ""
    return f"`{code}`" if 0 < len(code) <= _LONGEST_NAME else otherwise


def holders(node: cst.CSTNode, context: Context) -> Iterator[cst.CSTNode]:
    """Yield all that hold a node, as far out as its statement."""
    holder = context.parent(node)
    while holder is not None and not isinstance(holder, cst.BaseSuite | cst.SimpleStatementLine):
        yield holder
        holder = context.parent(holder)


def decided_by(node: cst.CSTNode, context: Context) -> cst.CSTNode | None:
    """Return the `if`, `while`, `assert` or conditional expression whose test holds a node."""
    for holder in holders(node, context):
        if isinstance(holder, _DECIDING) and holder.test is node:
            return holder
        if isinstance(holder, cst.Lambda):
            break
        node = holder
    return None


def target_of(node: cst.CSTNode, context: Context) -> cst.CSTNode | None:
    """Return what the statement around a node assigns to."""
    for holder in holders(node, context):
        if isinstance(holder, cst.CompFor):
            break
        if isinstance(holder, cst.Assign):
            return holder.targets[0].target
        if isinstance(holder, cst.AnnAssign | cst.AugAssign):
            return holder.target
    return None


def call_around(node: cst.CSTNode, context: Context) -> cst.Call | None:
    """Return the call of which a node is an argument."""
    holder = context.parent(node)
    call = context.parent(holder) if isinstance(holder, cst.Arg) else None
    return call if isinstance(call, cst.Call) else None


def verb_of(call: cst.CSTNode | None) -> str:
    """Return the last word of what a call names, or nothing for another node."""
    callee = call.func if isinstance(call, cst.Call) else None
    return callee.attr.value if isinstance(callee, cst.Attribute) else dotted_name(callee) or ""


def is_operator(call: cst.Call) -> bool:
    """Whether a call has the name of one of torch's operators, and is no part of a module."""
    verb = verb_of(call)
    is_known = verb == "finfo" or any(operator(f"torch.{one}{verb}") for one in ("", "Tensor."))
    is_functional = (dotted_name(call.func) or "").endswith((f"F.{verb}", f"functional.{verb}"))
    return (is_known or is_functional) and dotted_name(call.func) != f"self.{verb}"


def subject_of(call: cst.CSTNode, *, is_method: bool) -> cst.CSTNode | None:
    """Return the receiver of a method, or the first argument of a function."""
    if not isinstance(call, cst.Call):
        return None
    if is_method:
        return call.func.value if isinstance(call.func, cst.Attribute) else None
    return call.args[0].value if call.args else None


def is_parameter(node: cst.CSTNode | None, context: Context) -> bool:
    """Whether a node is the name of a parameter of the present function."""
    parameters = getattr(context.function, "params", None)
    given = (*parameters.params, *parameters.kwonly_params) if parameters else ()
    return any(one.name.value == dotted_name(node) for one in given)


def _parts(context: Context) -> Iterator[cst.CSTNode]:
    return walk(context.function) if context.function else iter(())


def sources(node: cst.CSTNode, context: Context) -> list[cst.CSTNode]:
    """Return the parts of an expression, and of all that the function assigns to its variables."""
    assignments = [part for part in _parts(context) if isinstance(part, cst.Assign)]
    found = list(walk(node))
    for part in found:
        if isinstance(part, cst.Name):
            own = [one for one in assignments if dotted_name(one.targets[0].target) == part.value]
            assignments = [one for one in assignments if one not in own]
            found += (inner for one in own for inner in walk(one.value))
    return found


def _uses(node: cst.CSTNode, context: Context) -> list[cst.CSTNode]:
    """Return a node, and the later places that read the variable which its statement sets."""
    target, parts = target_of(node, context), _parts(context)
    if not isinstance(target, cst.Name):
        return [node]
    next((part for part in parts if part is node), None)
    return [node, *(part for part in parts if dotted_name(part) == target.value)]


def branch_on(node: cst.CSTNode, context: Context) -> cst.CSTNode | None:
    """Return a branch on a node or on its variable. Dynamo makes a check of an `assert`."""
    for use in _uses(node, context):
        holder = context.parent(use)
        links = holder.comparisons if isinstance(holder, cst.Comparison) else ()
        is_identity = any(isinstance(link.operator, cst.Is | cst.IsNot) for link in links)
        branch = decided_by(use, context)
        if branch and not is_identity and not isinstance(branch, cst.Assert):
            return branch
    return None


def is_looped_over(node: cst.CSTNode, context: Context) -> bool:
    """Whether a loop runs over a node or its variable, or as many times as that says."""
    for use in _uses(node, context):
        for holder in holders(use, context):
            if isinstance(holder, cst.For | cst.CompFor):
                if holder.iter is use:
                    return True
                break
            if isinstance(holder, cst.Call) and verb_of(holder) not in (*_ITERATING, "tolist"):
                break
            use = holder
    return False
