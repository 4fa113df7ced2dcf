"""Reading and binding variables."""

from __future__ import annotations

import builtins

import libcst as cst

from dynamolint.analysis.domain.events import VariableStore
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import join
from dynamolint.analysis.domain.values import (
    BEFORE_ALL,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    External,
    Lazy,
    Scope,
    Value,
    force,
)
from dynamolint.analysis.interpreter import modules

_KEYWORDS = {"None": NONE, "True": TRUE, "False": FALSE}
_BUILTINS = {name: External(f"builtins.{name}") for name in dir(builtins)}


def load(frame: Frame, node: cst.Name) -> Value:
    """Return what a name stands for."""
    name = node.value
    scope: Scope | None = frame.scope
    while scope is not None:
        value = scope.variables.get(name)
        if value is not None:
            if scope is not frame.scope:
                frame.run.footprint.read(scope, name, value)
            return force(value) if type(value) is Lazy else value
        scope = scope.parent
    return (
        _KEYWORDS.get(name)
        or modules.global_value(frame.run, frame.module, name, frame.horizon)
        or _BUILTINS.get(name, UNKNOWN)
    )


def store(frame: Frame, node: cst.Name, value: Value, *, is_update: bool = False) -> None:
    """Bind a name, in the scope that `global` or `nonlocal` gives it."""
    name, facts = node.value, frame.facts
    if facts is None or not (name in facts.global_names or name in facts.nonlocal_names):
        frame.scope.variables[name] = value
        return
    scope = holder(frame.scope.parent, name) if name in facts.nonlocal_names else None
    scope = scope or frame.module.scope
    frame.emit(node, VariableStore, scope, name, value, scope is frame.module.scope, is_update)
    is_certain = frame.run.timeline.branch_began == BEFORE_ALL
    new = value if is_certain else join(load(frame, node), value)
    frame.run.write(scope, name)
    scope.variables[name] = new
    frame.run.footprint.lose_track()


def holder(scope: Scope | None, name: str) -> Scope | None:
    """Return the innermost scope that binds a name."""
    while scope is not None and name not in scope.variables:
        scope = scope.parent
    return scope


def enclosing_function(scope: Scope) -> Scope | None:
    """Return the scope that a function defined in `scope` closes over."""
    found = scope.parent if scope.owner else scope
    return found if found is not None and found.name else None
