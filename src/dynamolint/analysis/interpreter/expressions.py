"""Expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.events import VaryingUse
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import text_from
from dynamolint.analysis.domain.values import NONE, STR, UNKNOWN, Constant, Scalar, Value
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

_READS = (cst.Name, cst.Attribute, cst.Subscript)

_Evaluator = Callable[[Frame, Any], Value]
_EVALUATORS: dict[type, _Evaluator] = {}


def evaluate(frame: Frame, node: cst.CSTNode) -> Value:
    """Return the value of an expression, and show it to the rules that ask for its type."""
    kind = type(node)
    value = frame.values[id(node)] = (_EVALUATORS.get(kind) or _evaluator(kind))(frame, node)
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
            is_plain = len(node.value) < policy.TEXT and (
                "\\" not in node.value or "r" in node.prefix
            )
            value = Constant(node.raw_value) if is_plain else STR
        elif len(node.value) < policy.TEXT:
            value = Constant(int(node.value, 0) if type(node) is cst.Integer else float(node.value))
        else:
            value = UNKNOWN
        literals[id(node)] = value
    return value


def _formatted(frame: Frame, node: cst.FormattedString | cst.ConcatenatedString) -> Value:
    if isinstance(node, cst.ConcatenatedString):
        parts = [evaluate(frame, node.left), evaluate(frame, node.right)]
    else:
        parts = [_formatted_part(frame, part) for part in node.parts]
    known = [str(part.value) for part in parts if isinstance(part, Constant)]
    if len(known) == len(parts) and sum(map(len, known)) < policy.TEXT:
        return Constant("".join(known))
    return text_from(parts)


def _formatted_part(frame: Frame, part: cst.BaseFormattedStringContent) -> Value:
    if isinstance(part, cst.FormattedStringExpression):
        value = evaluate(frame, part.expression)
        is_styled = part.format_spec or part.conversion or part.equal
        return STR if is_styled and isinstance(value, Constant) else value
    if isinstance(part, cst.FormattedStringText) and "\\" not in part.value:
        return Constant(part.value.replace("{{", "{").replace("}}", "}"))
    return STR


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


def _attribute(frame: Frame, node: cst.Attribute) -> Value:
    return attributes.load(frame, node, evaluate(frame, node.value), node.attr.value)


def _binary(frame: Frame, node: cst.BinaryOperation) -> Value:
    left, right = evaluate(frame, node.left), evaluate(frame, node.right)
    return operators.binary(frame, node, left, right)


def _evaluator(kind: type) -> _Evaluator:
    """The table is filled on demand, as the modules that it names import this one."""
    known: dict[type, _Evaluator] = {
        cst.Attribute: _attribute,
        cst.Await: lambda frame, node: evaluate(frame, node.expression),
        cst.BinaryOperation: _binary,
        cst.BooleanOperation: conditions.boolean_operation,
        cst.Call: calls.evaluate_call,
        cst.Comparison: operators.comparison,
        cst.ConcatenatedString: _formatted,
        cst.Dict: containers.dict_display,
        cst.DictComp: loops.comprehension,
        cst.Ellipsis: lambda frame, node: Constant(...),
        cst.Float: _literal,
        cst.FormattedString: _formatted,
        cst.GeneratorExp: loops.comprehension,
        cst.IfExp: conditions.conditional,
        cst.Integer: _literal,
        cst.Lambda: lambda frame, node: functions.make(frame, node, "<lambda>"),
        cst.List: containers.display,
        cst.ListComp: loops.comprehension,
        cst.Name: names.load,
        cst.NamedExpr: _named,
        cst.Set: containers.display,
        cst.SetComp: loops.comprehension,
        cst.SimpleString: _literal,
        cst.Subscript: containers.subscript,
        cst.Tuple: containers.display,
        cst.UnaryOperation: operators.unary,
        cst.Yield: _yield,
    }
    _EVALUATORS[kind] = known.get(kind, lambda frame, node: UNKNOWN)
    return _EVALUATORS[kind]
