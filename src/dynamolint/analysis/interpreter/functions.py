"""Defining functions, decorating them, and walking their bodies."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from functools import partial

import libcst as cst

from dynamolint.analysis.function_facts import FunctionNode
from dynamolint.analysis.interpreter import (
    calls,
    expressions,
    names,
    parameters,
    statements,
    type_hints,
)
from dynamolint.analysis.joins import is_unknown, join_all
from dynamolint.analysis.state import Frame, OutOfBudgetError, Region, Scope
from dynamolint.analysis.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Array,
    Class,
    Constant,
    External,
    Function,
    Lazy,
    Opaque,
    Scalar,
    Series,
    Table,
    Tensor,
    Value,
)

_MAX_CALL_DEPTH = 200
_MAX_NESTED_IN_ITSELF = 8
_MAX_EAGER_WALKS = 60
_DECORATOR_BUDGET = 200
_IMMUTABLE = (Constant, Scalar, Tensor, Array, External, Function, Class)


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
    words = frame.run.sources.compile_words
    if any(words & frame.source.syntax.identifiers(d) for d in node.decorators):
        _decorated(frame, node, cls)
    return cls


def _decorated(frame: Frame, node: cst.FunctionDef | cst.ClassDef, value: Value) -> Value:
    for decorator in reversed(node.decorators):
        result = _apply_decorator(frame, decorator.decorator, value)
        # A decorator that cannot be followed is taken to pass calls through.
        kept = (value if is_unknown(one) or one is NONE else one for one in result.options)
        value = join_all(kept)
    return value


def _apply_decorator(frame: Frame, node: cst.BaseExpression, value: Value) -> Value:
    """A decorator that needs a long walk builds documentation or a registry, not a wrapper."""
    run = frame.run
    decorator = expressions.evaluate(frame, node)
    key = ("long decorator", id(decorator.node)) if isinstance(decorator, Function) else None
    if key is None:
        return calls.call(frame, node, decorator, Arguments([value]))
    if key in run.memo:
        return value
    spare = max(run.budget - _DECORATOR_BUDGET, 0)
    run.budget -= spare
    outer_spare, run.spare_budget = run.spare_budget, run.spare_budget + spare
    try:
        return calls.call(frame, node, decorator, Arguments([value]))
    except OutOfBudgetError:
        if not spare:
            raise
        run.memo[key] = value
        return value
    finally:
        run.budget += spare
        run.spare_budget = outer_spare


def arguments_key(arguments: Arguments) -> Hashable:
    return (
        *(value.key() for value in arguments.positional),
        *((name, value.key()) for name, value in arguments.keywords.items()),
        arguments.more_positional and arguments.more_positional.key(),
        arguments.more_keywords,
    )


def invoke(frame: Frame, node: cst.CSTNode, function: Function, arguments: Arguments) -> Value:
    run = frame.run
    if frame.entry is not None:
        frame.entry.calls[frame.function, function] = None
    captured = list(captured_by(function).values()) if function.closure else []
    # A call that is given nothing that can change depends only on the globals.
    is_settled = all(map(_is_settled, (*arguments.values(), *captured)))
    key = (
        id(function.node),
        run.mode.key(),
        arguments_key(arguments),
        *(value.key() for value in captured),
        run.global_changes if is_settled else (run.global_changes, run.eager_changes),
    )
    result = run.memo.get(key)
    if result is not None:
        return result
    receiver = (function, arguments.positional[0].key() if arguments.positional else None)
    body = id(function.node)
    if run.active[receiver] > (function.owner is None) or run.active[body] > _MAX_NESTED_IN_ITSELF:
        return UNKNOWN
    if run.depth > _MAX_CALL_DEPTH:
        run.is_incomplete = True
        return UNKNOWN
    if frame.entry is None:
        run.eager_calls[body] += 1
        if run.eager_calls[body] > _MAX_EAGER_WALKS and not function.name.endswith("__init__"):
            return UNKNOWN
        run.entered.add((function.source.path, function.name))
    began, oldest_changed = run.clock, run.oldest_changed
    run.oldest_changed = sys.maxsize
    run.active[receiver] += 1
    run.active[body] += 1
    run.depth += 1
    try:
        result = _walk_body(frame, node, function, arguments)
        is_pure = run.oldest_changed > began and _is_settled(result)
    finally:
        run.active[receiver] -= 1
        run.active[body] -= 1
        run.depth -= 1
        run.oldest_changed = min(run.oldest_changed, oldest_changed)
    if frame.entry is not None or is_pure:
        run.memo[key] = UNKNOWN if frame.entry is None and is_unknown(result) else result
    return result


def captured_by(function: Function) -> dict[str, Value]:
    """Return the variables of enclosing functions that a function uses."""
    free_names = function.source.syntax.function(function.node).free_names
    holders = ((name, names.holder(function.closure, name)) for name in free_names)
    return {name: scope.variables[name] for name, scope in holders if scope is not None}


def _is_settled(value: Value) -> bool:
    for option in value.options:
        if isinstance(option, Series | Table):
            parts = option.items if isinstance(option, Series) else option.entries.values()
            is_fixed = option.kind == "tuple" if isinstance(option, Series) else option.is_keywords
            if not is_fixed or not all(isinstance(part, _IMMUTABLE) for part in parts):
                return False
        elif isinstance(option, Opaque):
            if option.key() is option:
                return False
        elif not isinstance(option, _IMMUTABLE) and option is not UNKNOWN:
            return False
    return True


def _walk_body(caller: Frame, node: cst.CSTNode, function: Function, arguments: Arguments) -> Value:
    run = caller.run
    mode, loop_depth, switches = run.mode, run.loop_depth, run.switches
    if function.is_cached and mode.entry is not None:
        run.mode = mode._replace(regions=(*mode.regions, Region("cache", run.tick(), function)))
    scope = Scope(parent=function.closure, name=function.name, born=run.tick())
    frame = Frame(run, function.module, function.source, scope, caller, node)
    frame.function = function
    frame.facts = function.source.syntax.function(function.node)
    try:
        parameters.bind(frame, arguments)
        if isinstance(function.node, cst.Lambda):
            return expressions.evaluate(frame, function.node.body)
        if statements.run_suite(frame, function.node.body):
            frame.results.append(NONE)
    finally:
        run.mode, run.loop_depth = mode, loop_depth
    if frame.facts.is_generator:
        during = frame.yield_switches or {}
        held = {name: switch for name, switch in during.items() if switches.get(name) is not switch}
        run.switches = switches
        return Series(run.tick(), "list", [], join_all(frame.yields), held)
    result = join_all(frame.results)
    if result is NONE and frame.facts.is_stub:
        result = UNKNOWN
    return type_hints.refined(frame, result, function.node.returns)
