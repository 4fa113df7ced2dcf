"""Expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import libcst as cst

from dynamolint.analysis.events import VaryingUse
from dynamolint.analysis.interpreter import (
    assignments,
    attributes,
    calls,
    conditions,
    containers,
    functions,
    loops,
    names,
    operators,
)
from dynamolint.analysis.joins import text_from
from dynamolint.analysis.state import Frame
from dynamolint.analysis.values import NONE, STR, UNKNOWN, Constant, Scalar, Value

_READS = (cst.Name, cst.Attribute, cst.Subscript)
_MAX_TEXT = 200


def evaluate(frame: Frame, node: cst.CSTNode) -> Value:
    kind = type(node)
    evaluator = _EVALUATORS.get(kind)
    value = frame.values[id(node)] = evaluator(frame, node) if evaluator else UNKNOWN
    if type(value) is Scalar and value.varies and kind in _READS:
        frame.emit(node, VaryingUse, value)
    if kind in frame.observers:
        frame.show(node)
    return value


def _literal(frame: Frame, node: cst.Integer | cst.Float | cst.SimpleString) -> Value:
    literals = frame.source.syntax.literals
    value: Value | None = literals.get(id(node))
    if value is None:
        if isinstance(node, cst.SimpleString):
            is_plain = len(node.value) < _MAX_TEXT and "\\" not in node.value
            value = Constant(node.raw_value) if is_plain else STR
        else:
            value = Constant(node.evaluated_value) if len(node.value) < _MAX_TEXT else UNKNOWN
        literals[id(node)] = value
    return value


def _formatted(frame: Frame, node: cst.FormattedString | cst.ConcatenatedString) -> Value:
    if isinstance(node, cst.ConcatenatedString):
        parts = [evaluate(frame, node.left), evaluate(frame, node.right)]
    else:
        parts = [_formatted_part(frame, part) for part in node.parts]
    known = [str(part.value) for part in parts if isinstance(part, Constant)]
    if len(known) == len(parts) and sum(map(len, known)) < _MAX_TEXT:
        return Constant("".join(known))
    return text_from(parts)


def _formatted_part(frame: Frame, part: cst.BaseFormattedStringContent) -> Value:
    if isinstance(part, cst.FormattedStringExpression):
        value = evaluate(frame, part.expression)
        is_styled = part.format_spec or part.conversion or part.equal
        return STR if is_styled and isinstance(value, Constant) else value
    return Constant(part.value) if isinstance(part, cst.FormattedStringText) else STR


def _named(frame: Frame, node: cst.NamedExpr) -> Value:
    value = evaluate(frame, node.value)
    assignments.assign(frame, node.target, value)
    return value


def _yield(frame: Frame, node: cst.Yield) -> Value:
    if isinstance(node.value, cst.From):
        series = containers.iterate(frame, node, evaluate(frame, node.value.item))
        frame.yields.append(containers.element(series))
    else:
        frame.yields.append(evaluate(frame, node.value) if node.value else NONE)
    frame.yield_switches = frame.run.switches
    return UNKNOWN


_EVALUATORS: dict[type, Callable[[Frame, Any], Value]] = {
    cst.Attribute: lambda frame, node: attributes.load(
        frame, node, evaluate(frame, node.value), node.attr.value
    ),
    cst.Await: lambda frame, node: evaluate(frame, node.expression),
    cst.BinaryOperation: lambda frame, node: operators.binary(
        frame, node.operator, evaluate(frame, node.left), evaluate(frame, node.right)
    ),
    cst.BooleanOperation: lambda frame, node: conditions.boolean_operation(frame, node),
    cst.Call: lambda frame, node: calls.evaluate_call(frame, node),
    cst.Comparison: lambda frame, node: operators.comparison(frame, node),
    cst.ConcatenatedString: _formatted,
    cst.Dict: lambda frame, node: containers.dict_display(frame, node),
    cst.DictComp: lambda frame, node: loops.comprehension(frame, node),
    cst.Ellipsis: lambda frame, node: Constant(...),
    cst.Float: _literal,
    cst.FormattedString: _formatted,
    cst.GeneratorExp: lambda frame, node: loops.comprehension(frame, node),
    cst.IfExp: lambda frame, node: conditions.conditional(frame, node),
    cst.Integer: _literal,
    cst.Lambda: lambda frame, node: functions.make(frame, node, "<lambda>"),
    cst.List: lambda frame, node: containers.display(frame, node),
    cst.ListComp: lambda frame, node: loops.comprehension(frame, node),
    cst.Name: lambda frame, node: names.load(frame, node),
    cst.NamedExpr: _named,
    cst.Set: lambda frame, node: containers.display(frame, node),
    cst.SetComp: lambda frame, node: loops.comprehension(frame, node),
    cst.SimpleString: _literal,
    cst.Subscript: lambda frame, node: containers.subscript(frame, node),
    cst.Tuple: lambda frame, node: containers.display(frame, node),
    cst.UnaryOperation: lambda frame, node: operators.unary(frame, node),
    cst.Yield: _yield,
}
