"""Which expression gave a variable its value. Tensors have no identity, so the text must tell."""

from __future__ import annotations

from collections.abc import Hashable

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.values import Bound, Instance, Value, force
from dynamolint.analysis.domain.wrappers import Compiled, Switcher
from dynamolint.analysis.syntax.nodes import statements_of


def assigned(frame: Frame, name: str) -> cst.BaseExpression | None:
    """Return what a variable is assigned, if that is done once, and outside any loop or branch."""
    facts = frame.facts
    if facts is not None and name in facts.local_names:
        body = facts.node.body
        is_once = name in facts.assigned_once and isinstance(body, cst.BaseSuite)
        statements = list(statements_of(body)) if is_once else []  # type: ignore[arg-type]
    elif frame.scope.parent is None:
        binders = frame.source.syntax.top_level.binders.get(name, [])
        statements = [binders[0].node] if len(binders) == 1 else []
    else:
        return None
    for statement in statements:
        if isinstance(statement, cst.Assign) and any(
            isinstance(one.target, cst.Name) and one.target.value == name
            for one in statement.targets
        ):
            return statement.value
    return None


def passed(frame: Frame, name: str) -> tuple[Frame, cst.BaseExpression] | None:
    """Return the argument for a parameter that is never rebound, with the frame of the caller."""
    facts, call, caller = frame.facts, frame.call_node, frame.caller
    if facts is None or name not in facts.assigned_once or not isinstance(call, cst.Call):
        return None
    while caller is not None and caller.function is None and caller.call_node is call:
        caller = caller.caller  # it only marks where tracing began
    bound = _bound_before(frame, caller.values.get(id(call.func))) if caller else None
    if caller is None or bound is None:
        return None
    positional = iter(facts.positional[bound:])
    for argument in call.args:
        if argument.star:
            return None
        parameter = argument.keyword or getattr(next(positional, None), "name", None)
        if parameter is not None and parameter.value == name:
            return caller, argument.value
    return None


def _bound_before(frame: Frame, callee: Value | None) -> int | None:
    """Return how many arguments a callee adds on its way to this frame, if it goes straight."""
    match callee:
        case Compiled() | Switcher():
            return _bound_before(frame, callee.inner)
        case Bound():
            return 1 if _bound_before(frame, callee.function) == 0 else None
        case Instance() if owner := defining_class(callee.cls, "forward"):
            return _bound_before(frame, Bound(force(owner.attributes["forward"]), callee))
    return 0 if callee is frame.function else None


def are_same(frame: Frame, first: cst.BaseExpression, second: cst.BaseExpression) -> bool:
    """Whether two expressions surely stand for one object."""
    if _identity(frame, first) != _identity(frame, second):
        return False
    frame.run.footprint.lose_track()  # another caller may pass two tensors that look alike
    return True


def _identity(frame: Frame, node: cst.BaseExpression) -> Hashable:
    if isinstance(node, cst.Attribute):
        return _identity(frame, node.value), node.attr.value
    if not isinstance(node, cst.Name):
        return id(frame.scope), id(node)
    value = assigned(frame, node.value)
    if value is not None and _stays(frame, value):
        return _identity(frame, value)
    argument = passed(frame, node.value)
    return _identity(*argument) if argument else (id(frame.scope), node.value)


def _stays(frame: Frame, node: cst.BaseExpression) -> bool:
    """Whether an expression that was assigned cannot have come to mean another object since."""
    if isinstance(node, cst.Name):
        return frame.facts is not None and node.value in frame.facts.assigned_once
    return not isinstance(node, cst.Attribute)
