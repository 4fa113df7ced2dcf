"""Defining functions, decorating them, and walking their bodies."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from functools import partial
from operator import methodcaller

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
from dynamolint.analysis.kinds import is_module
from dynamolint.analysis.state import Frame, OutOfBudgetError, Region, Scope
from dynamolint.analysis.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Array,
    Class,
    Compiled,
    Constant,
    Either,
    External,
    Function,
    Instance,
    Lazy,
    Opaque,
    Scalar,
    Series,
    Table,
    Tensor,
    Transform,
    Value,
)

_MAX_CALL_DEPTH = 200
_MAX_NESTED_IN_ITSELF = 8
_MAX_EAGER_WALKS = 40
_MAX_EAGER_DISTANCE = 5
_MAX_DIGRESSION = 2000
_MAX_UNSEEN_DIGRESSION = 250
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


def arguments_key(arguments: Arguments, *, is_coarse: bool = False) -> Hashable:
    key = _coarse_key if is_coarse else methodcaller("key")
    return (
        *map(key, arguments.positional),
        *((name, key(value)) for name, value in arguments.keywords.items()),
        arguments.more_positional and key(arguments.more_positional),
        arguments.more_keywords,
    )


def _coarse_key(value: Value) -> Hashable:
    """A helper that many models share is not walked again for each model's own configuration."""
    if type(value) is Instance and not is_module(value):
        return value.cls.ancestors[-1]
    if type(value) is Either:
        return frozenset(map(_coarse_key, value.choices))
    return value.key()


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
        arguments_key(arguments, is_coarse=run.is_assuming and function.owner is None),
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
    distance = 0
    if frame.entry is None:
        distance = 0 if _concerns_compiling(function, arguments) else frame.distance + 1
        run.eager_calls[body] += 1
        is_tiring = run.eager_calls[body] > _MAX_EAGER_WALKS * (1 if distance else 10)
        # Deep in an unseen constructor, a call without a result checks or initialises weights.
        is_idle = run.is_backdated and distance > 1 and node is frame.discarded
        if is_tiring or is_idle or distance > _MAX_EAGER_DISTANCE or body in run.digressions:
            calls.escape(frame, arguments.values())
            return promised_result(frame, function)
        run.entered.add((function.source.path, function.name))
    began, oldest_changed = run.clock, run.oldest_changed
    run.oldest_changed = sys.maxsize
    run.active[receiver] += 1
    run.active[body] += 1
    run.depth += 1
    try:
        result = _walk_within_means(frame, node, function, arguments, distance)
        is_pure = run.oldest_changed > began and _is_settled(result)
    finally:
        run.active[receiver] -= 1
        run.active[body] -= 1
        run.depth -= 1
        run.oldest_changed = min(run.oldest_changed, oldest_changed)
    if frame.entry is not None or is_pure:
        run.memo[key] = UNKNOWN if frame.entry is None and is_unknown(result) else result
    return result


def _concerns_compiling(function: Function, arguments: Arguments) -> bool:
    """Eager code is followed only a few calls away from where modules and wrappers are handled."""
    given = [option for value in arguments.values() for option in value.options]
    if function.name.endswith(("__init__", ".forward")) and given and is_module(given[0]):
        return True
    return any(isinstance(option, Compiled | Transform) for option in given) or (
        "compile" in function.source.text
        and "compile" in function.source.syntax.identifiers(function.node)
    )


def promised_result(frame: Frame, function: Value) -> Value:
    """Return what the annotation of a function that is not walked says of its result."""
    if isinstance(function, Function) and isinstance(function.node, cst.FunctionDef):
        inside = Frame(frame.run, function.module, function.source, Scope())
        return type_hints.refined(inside, UNKNOWN, function.node.returns)
    return UNKNOWN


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


def _walk_within_means(
    caller: Frame, node: cst.CSTNode, function: Function, arguments: Arguments, distance: int
) -> Value:
    """Give up on a long eager call that builds no module: it is validation or documentation."""
    run = caller.run
    is_digression = distance == (1 if run.is_backdated else 2)
    if not is_digression:
        if distance or run.stop_at == 0:
            return _walk_body(caller, node, function, arguments, distance)
        with run.unhurried():
            return _walk_body(caller, node, function, arguments, distance)
    outer = run.stop_at
    allowance = _MAX_UNSEEN_DIGRESSION if run.is_backdated else _MAX_DIGRESSION
    run.stop_at = max(run.budget - allowance, 0)
    try:
        return _walk_body(caller, node, function, arguments, distance)
    except OutOfBudgetError:
        if run.budget < 0:
            raise
        run.digressions.add(id(function.node))
        return promised_result(caller, function)
    finally:
        run.stop_at = outer


def _walk_body(
    caller: Frame, node: cst.CSTNode, function: Function, arguments: Arguments, distance: int
) -> Value:
    run = caller.run
    mode, loop_depth, switches = run.mode, run.loop_depth, run.switches
    if function.is_cached and mode.entry is not None:
        run.mode = mode._replace(regions=(*mode.regions, Region("cache", run.tick(), function)))
    scope = Scope(parent=function.closure, name=function.name, born=run.tick())
    frame = Frame(run, function.module, function.source, scope, caller, node)
    frame.function, frame.distance = function, distance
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
