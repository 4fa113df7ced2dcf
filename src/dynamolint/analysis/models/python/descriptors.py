"""Python's own descriptors, and functions that dispatch on a class."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_none, join_all
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.run import DEFINITIONS
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Class,
    Decorator,
    Descriptor,
    Dispatcher,
    Function,
    Scope,
    Value,
)
from dynamolint.analysis.interpreter import expressions, type_tests
from dynamolint.analysis.models.registry import Call, models


@models("builtins", "property")
def _property(call: Call) -> Value:
    setter = call.arguments.get(1, "fset")
    return Descriptor("property", call.argument(0, "fget"), setter)


@models("functools", "cached_property")
def _cached_property(call: Call) -> Value:
    return Descriptor("cached_property", call.argument(0, "func"))


@models("builtins", "staticmethod classmethod")
def _method(call: Call) -> Value:
    kind = call.verb
    return Descriptor("staticmethod" if kind == "staticmethod" else "classmethod", call.argument(0))


@models("property", "getter setter deleter")
def _accessor(call: Call) -> Value | None:
    match call.receiver, call.verb:
        case Descriptor() as declared, "getter":
            return replace(declared, function=call.argument(0))
        case Descriptor() as declared, "setter":
            return replace(declared, setter=call.argument(0))
    return call.receiver


@models("functools", "singledispatch singledispatchmethod")
def _dispatcher(call: Call) -> Value:
    given = call.argument(0)
    if isinstance(given, Descriptor):
        is_method = given.kind == "classmethod"
        return replace(
            given, function=Dispatcher(call.frame.run.timeline.tick(), given.function, is_method)
        )
    return Dispatcher(call.frame.run.timeline.tick(), given, call.verb.endswith("method"))


@models("dispatcher", "register")
@models("property", "register")
def _register(call: Call) -> Value:
    held = call.receiver
    dispatcher = held.function if isinstance(held, Descriptor) else held
    if not isinstance(dispatcher, Dispatcher):
        return UNKNOWN

    def add(cls: Value, body: Value) -> Value:
        call.frame.run.revise(DEFINITIONS)
        dispatcher.overloads.append((cls, body.function if type(body) is Descriptor else body))
        return body

    first, second = call.argument(0, "cls"), call.arguments.get(1, "func")
    if second is not None:
        return add(first, second)
    if isinstance(body := underlying(first), Function):
        return add(_annotated_class(call.frame, body), first)
    return Decorator(lambda frame, node, function: add(first, function))


def _annotated_class(frame: Frame, body: Function) -> Value:
    inside = Frame(frame.run, body.module, body.source, Scope(parent=body.closure))

    def classes_in(node: cst.BaseExpression) -> list[Value]:
        if isinstance(node, cst.BinaryOperation):
            return [*classes_in(node.left), *classes_in(node.right)]
        return [expressions.evaluate(inside, node)]

    parameters = body.source.syntax.function(body.node).positional
    written = next((one.annotation for one in parameters if one.annotation), None)
    return frame.tuple_of(*classes_in(written.annotation)) if written else UNKNOWN


@models("dispatcher", "__call__")
def _dispatch(call: Call) -> Value:
    dispatcher = call.receiver
    assert isinstance(dispatcher, Dispatcher)
    subject = call.argument(int(dispatcher.is_method))
    bodies = (
        body for option in subject.options for body in _bodies_for(call.frame, dispatcher, option)
    )
    return call.machine.call(join_all(bodies), call.arguments)


def _bodies_for(frame: Frame, dispatcher: Dispatcher, subject: Value) -> list[Value]:
    def specificity(overload: tuple[Value, Value]) -> int:
        return len(overload[0].ancestors) if isinstance(overload[0], Class) else 0

    possible = []
    for cls, body in sorted(dispatcher.overloads, key=specificity)[::-1]:
        verdict = is_none(subject) if is_none(cls) else type_tests.is_instance(frame, subject, cls)
        if verdict is not False:
            possible.append(body)
        if verdict:
            return possible
    return [*possible, dispatcher.function]
