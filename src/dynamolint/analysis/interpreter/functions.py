"""Defining functions, and decorating them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import libcst as cst

from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_unknown, join_all
from dynamolint.analysis.domain.values import (
    NONE,
    Arguments,
    Class,
    Function,
    Instance,
    Lazy,
    Opaque,
    Scope,
    Value,
)
from dynamolint.analysis.interpreter import (
    calls,
    expressions,
    names,
)
from dynamolint.analysis.syntax.function_facts import FunctionNode
from dynamolint.analysis.syntax.nodes import root_name


def make(frame: Frame, node: FunctionNode, name: str) -> Function:
    """Return the function that a `def` or a lambda makes in this frame."""
    scope = frame.scope
    qualified = f"{scope.name}.{name}" if scope.name else name
    owner = scope.owner or (frame.function.owner if frame.function else None)
    closure = names.enclosing_function(scope)
    return Function(node, qualified, frame.module, frame.source, closure, owner)


def define(frame: Frame, node: cst.FunctionDef) -> bool:
    """Run a `def` statement. The decorators of a method wait until it is first read."""
    value: Value = make(frame, node, node.name.value)
    if node.decorators and (frame.scope.owner is None or _joins_sibling(frame, node)):
        value = _decorated(frame, node, value)
    elif node.decorators:
        # `@name.setter` reads the earlier definition, which is about to be replaced.
        earlier = Scope(variables=dict(frame.scope.variables), parent=frame.scope.parent)
        value = Lazy(partial(_decorated_method, frame, earlier, node, value))
    names.store(frame, node.name, value)
    return True


def _joins_sibling(frame: Frame, node: cst.FunctionDef) -> bool:
    """Whether a method is handed to another, as by `@other.register`, which cannot wait."""
    heads = (root_name(decorator.decorator) for decorator in node.decorators)
    return any(
        head is not None and head.value != node.name.value and head.value in frame.scope.variables
        for head in heads
    )


def _decorated_method(frame: Frame, scope: Scope, node: cst.FunctionDef, method: Value) -> Value:
    with frame.run.earlier():
        return _decorated(Frame(frame.run, frame.module, frame.source, scope), node, method)


def decorated_class(frame: Frame, node: cst.ClassDef, cls: Class) -> Value:
    """Apply a class's decorators. One that cannot be followed is taken to return the class."""
    value: Value = cls
    for decorator in reversed(node.decorators):
        written = decorator.decorator
        result = calls.call(
            frame, written, expressions.evaluate(frame, written), Arguments([value])
        )
        if isinstance(result, Class | Function | Instance):
            value = result
    return value


def _decorated(frame: Frame, node: cst.FunctionDef, value: Value) -> Value:
    for decorator in reversed(node.decorators):
        node_of = decorator.decorator
        result = calls.call(
            frame, node_of, expressions.evaluate(frame, node_of), Arguments([value])
        )
        if type(result) is Opaque and gaps.is_unread(result.made_by) and type(value) is Function:
            value = replace(value, is_configured=True)
        # A decorator that cannot be followed is taken to pass calls through.
        kept = (value if is_unknown(one) or one is NONE else one for one in result.options)
        value = join_all(kept)
    return value


def captured_by(function: Function) -> dict[str, Value]:
    """Return the variables of enclosing functions that a function uses."""
    free_names = function.source.syntax.function(function.node).free_names
    holders = ((name, names.holder(function.closure, name)) for name in free_names)
    return {name: scope.variables[name] for name, scope in holders if scope is not None}
