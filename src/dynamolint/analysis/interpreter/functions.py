"""Defining functions, and decorating them."""

from __future__ import annotations

from functools import partial

import libcst as cst

from dynamolint.analysis.function_facts import FunctionNode
from dynamolint.analysis.interpreter import (
    calls,
    expressions,
    names,
)
from dynamolint.analysis.joins import is_unknown, join_all
from dynamolint.analysis.state import Frame, Scope
from dynamolint.analysis.values import (
    NONE,
    Arguments,
    Class,
    Function,
    Lazy,
    Value,
)


def make(frame: Frame, node: FunctionNode, name: str) -> Function:
    scope = frame.scope
    qualified = f"{scope.name}.{name}" if scope.name else name
    owner = scope.owner or (frame.function.owner if frame.function else None)
    closure = names.enclosing_function(scope)
    return Function(node, qualified, frame.module, frame.source, closure, owner)


def define(frame: Frame, node: cst.FunctionDef) -> bool:
    value: Value = make(frame, node, node.name.value)
    if node.decorators and frame.scope.owner is None:
        value = _decorated(frame, node, value)
    elif node.decorators:
        # `@name.setter` reads the earlier definition, which is about to be replaced.
        earlier = Scope(dict(frame.scope.variables), frame.scope.parent)
        value = Lazy(partial(_decorated_method, frame, earlier, node, value))
    names.store(frame, node.name, value)
    return True


def _decorated_method(frame: Frame, scope: Scope, node: cst.FunctionDef, method: Value) -> Value:
    with frame.run.backdated():
        return _decorated(Frame(frame.run, frame.module, frame.source, scope), node, method)


def decorated_class(frame: Frame, node: cst.ClassDef, cls: Class) -> Value:
    """Only a class decorator that compiles is followed. The others return the class."""
    words = frame.run.sources.project.compile_words
    if any(words & frame.source.syntax.identifiers(d) for d in node.decorators):
        _decorated(frame, node, cls)
    return cls


def _decorated(frame: Frame, node: cst.FunctionDef | cst.ClassDef, value: Value) -> Value:
    for decorator in reversed(node.decorators):
        node_of = decorator.decorator
        result = calls.call(
            frame, node_of, expressions.evaluate(frame, node_of), Arguments([value])
        )
        # A decorator that cannot be followed is taken to pass calls through.
        kept = (value if is_unknown(one) or one is NONE else one for one in result.options)
        value = join_all(kept)
    return value


def captured_by(function: Function) -> dict[str, Value]:
    """Return the variables of enclosing functions that a function uses."""
    free_names = function.source.syntax.function(function.node).free_names
    holders = ((name, names.holder(function.closure, name)) for name in free_names)
    return {name: scope.variables[name] for name, scope in holders if scope is not None}
