"""The help for a test of data, which depends on what its branch is there for."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.api import usage
from dynamolint.api.context import Context
from dynamolint.api.fixes.expressions import ORDERINGS
from dynamolint.project.trees import dotted_name, walk

_Branch = cst.If | cst.While | cst.IfExp

_SKIP = "put `not torch.compiler.is_compiling() and` before the test"
_REPORTING = ("print", "warn", "debug", "info", "error", "log")
_RESIZING = ("cat", "stack", "pad", "narrow", "repeat", "expand", "unsqueeze", "view", "reshape")
_DRAWS = ("rand", "random", "uniform", "uniform_", "bernoulli")


def help_for_branch(branch: cst.CSTNode, context: Context) -> str:
    """Return how to do without the `if`, `while`, `assert` or conditional that data decides."""
    if isinstance(branch, cst.Assert):
        return "assert on the tensor itself, with a literal message"
    assert isinstance(branch, _Branch)
    test = usage.named(branch.test, context, "the condition")
    body = [] if isinstance(branch, cst.IfExp) else list(statements_of(branch.body))
    if isinstance(branch, cst.While) or isinstance(body and body[-1], cst.Break):
        return (
            f"keep the loop and {test} in eager code and compile its body, "
            "or run a fixed number of rounds"
        )
    if isinstance(body and body[-1], cst.Raise):
        return f"use `torch._assert_async`, or check {test} before the compiled call"
    if body and getattr(branch, "orelse", None) is None and all(map(_is_report, body)):
        return f"only a message depends on it, so {_SKIP}"
    return (
        _for_state(branch.test, body, context)
        or _for_draw(branch, context)
        or _for_shortcut(branch, body, context)
        or _for_choice(branch, body, test, context)
    )


def _is_report(statement: cst.CSTNode) -> bool:
    verb = usage.verb_of(statement.value) if isinstance(statement, cst.Expr) else ""
    return any(word in verb for word in _REPORTING)


def _written(statement: cst.CSTNode) -> cst.CSTNode | None:
    match statement:
        case cst.Assign():
            return statement.targets[0].target
        case cst.AugAssign():
            return statement.target
        case cst.Expr(cst.Call(func=cst.Attribute() as method)) if method.attr.value.endswith("_"):
            return method.value
    return None


def _attributes(node: cst.CSTNode | None) -> list[str]:
    """Return each `a.b` at the root of a chain in an expression."""
    parts = (part for part in (walk(node) if node else ()) if isinstance(part, cst.Attribute))
    return [
        f"{one.value.value}.{one.attr.value}" for one in parts if isinstance(one.value, cst.Name)
    ]


def _for_state(test: cst.CSTNode, body: list[cst.CSTNode], context: Context) -> str | None:
    """A flag in a buffer, which the branch may itself set once it has done its work."""
    written = {name for statement in body for name in _attributes(_written(statement))}
    flag = next((name for name in _attributes(test) if name in written), None)
    if flag and not any(isinstance(part, ORDERINGS) for part in walk(test)):
        return (
            "do this set-up in eager code before the first compiled call, "
            f"and test a Python bool in place of `{flag}`"
        )
    bare = test.expression if isinstance(test, cst.UnaryOperation) else test
    if usage.verb_of(bare) == "item":
        bare = usage.subject_of(bare, is_method=True) or bare
    if isinstance(bare, cst.Attribute) and dotted_name(bare):
        return (
            f"keep `{context.code(bare)}` as a Python bool, "
            "which costs one more compilation when it changes"
        )
    return None


def _for_draw(branch: _Branch, context: Context) -> str | None:
    parts = usage.sources(branch.test, context)
    draws = [part for part in parts if usage.verb_of(part) in _DRAWS]
    if not draws or not _does_more(branch):
        return None
    for part in parts:
        match part:
            case cst.Comparison(comparisons=[cst.ComparisonTarget(cst.LessThan(), rate)]) if (
                dotted_name(rate)
            ):
                return (
                    f"test `{context.code(rate)} > 0` before the draw, so that a rate of zero keeps"
                    " one graph; for other rates, compile each layer and skip them in eager code"
                )
    return "draw outside the compiled call, and pass the outcome in as a Python bool"


def _does_more(branch: _Branch) -> bool:
    """Whether its arms do more than compute values with torch's operators."""
    parts = [part for arm in (branch.body, branch.orelse) if arm for part in walk(arm)]
    targets = [_written(part) for part in parts if isinstance(part, cst.Assign)]
    is_flag = any(
        dotted_name(getattr(part, "value", None)) in ("True", "False", "None")
        for part in parts
        if isinstance(part, cst.Assign | cst.Return)
    )
    return (
        is_flag
        or any(isinstance(part, cst.Continue) for part in parts)
        or not all(isinstance(one, cst.Name) for one in targets)
        or any(isinstance(part, cst.Call) and not usage.is_operator(part) for part in parts)
    )


def _changes_shape(branch: _Branch) -> bool:
    """Whether its arms may give tensors of two shapes, or only one of them a tensor."""
    arms = [arm for arm in (branch.body, branch.orelse) if arm]
    parts = [part for arm in arms for part in walk(arm)]
    is_selected = any(isinstance(part, cst.Subscript) for part in parts) and len(arms) == 1
    is_resized = any(usage.verb_of(part) in _RESIZING for part in parts)
    return is_selected or is_resized or "None" in map(dotted_name, arms)


def _for_shortcut(branch: _Branch, body: list[cst.CSTNode], context: Context) -> str | None:
    """A test that spares work where a mask is empty or full."""
    arms = (
        [branch.body, branch.orelse]
        if isinstance(branch, cst.IfExp)
        else [getattr(one, "value", None) for one in body if isinstance(one, cst.Assign)]
    )
    tested = {dotted_name(part) for part in walk(branch.test)}
    target = (
        usage.target_of(branch, context) if isinstance(branch, cst.IfExp) else _written(body[0])
    )
    if "None" in map(dotted_name, arms) and dotted_name(target) in tested - {None}:
        return (
            f"keep {usage.named(target, context)} while compiling, "
            "if `None` only saves time: test `torch.compiler.is_compiling()` first"
        )
    reductions = (
        part for part in walk(branch.test) if usage.verb_of(part) in ("any", "all", "sum")
    )
    call = next(reductions, None)
    if not isinstance(call, cst.Call) or not body:
        return None
    mask = usage.subject_of(call, is_method=not call.args)
    code, name = context.code(mask) if mask else "", usage.named(mask, context, "the mask")
    indices = [part.value for one in body for part in walk(one) if isinstance(part, cst.Index)]
    fills = [
        part.args[0].value
        for one in body
        for part in walk(one)
        if isinstance(part, cst.Call) and part.args and usage.verb_of(part).startswith("masked_")
    ]
    if code in map(context.code, (*indices, *fills)):
        return f"drop the test, since selecting or writing through {name} works whatever it holds"
    if isinstance(body[-1], cst.Continue):
        return f"drop the test if the rest of the loop also works where {name} selects nothing"
    if usage.verb_of(call) == "all" and isinstance(body[-1], cst.Return) and _does_more(branch):
        return f"if this early return only saves time, {_SKIP}"
    return None


def _for_choice(branch: _Branch, body: list[cst.CSTNode], test: str, context: Context) -> str:
    last = body[-1] if body else None
    if isinstance(last, cst.Return) and dotted_name(last.value) in ("True", "False"):
        return "return the outcome as a tensor, or call this function outside the compiled code"
    if _does_more(branch) or _changes_shape(branch):
        return (
            f"decide {test} before the compiled call and pass in a Python bool, "
            "or do this work every time if that is harmless"
        )
    target = usage.target_of(branch, context) if last is None else _written(last)
    values = f"both values of {usage.named(target, context)}" if target else "both results"
    return (
        f"compute {values} and choose with `torch.where`, or with `torch.cond` if they are costly"
    )
