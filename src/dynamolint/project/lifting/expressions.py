"""Expressions, apart from literals and lambdas."""

import ast
from collections.abc import Callable
from typing import Any

from dynamolint.project.lifting.lifter import (
    COMMA,
    TIGHT_EQUAL,
    Lifter,
    Lifts,
    extent_of,
    parenthesised,
)
from dynamolint.project.lifting.precedence import (
    ATOM,
    AWAIT,
    BIT_OR,
    NAMED,
    OF_OPERATOR,
    OR,
    SIGN,
)
from dynamolint.project.nodes import new

OPERATOR_NAMES: dict[type, str] = {
    ast.Add: "Add",
    ast.And: "And",
    ast.BitAnd: "BitAnd",
    ast.BitOr: "BitOr",
    ast.BitXor: "BitXor",
    ast.Div: "Divide",
    ast.Eq: "Equal",
    ast.FloorDiv: "FloorDivide",
    ast.Gt: "GreaterThan",
    ast.GtE: "GreaterThanEqual",
    ast.In: "In",
    ast.Invert: "BitInvert",
    ast.Is: "Is",
    ast.IsNot: "IsNot",
    ast.LShift: "LeftShift",
    ast.Lt: "LessThan",
    ast.LtE: "LessThanEqual",
    ast.MatMult: "MatrixMultiply",
    ast.Mod: "Modulo",
    ast.Mult: "Multiply",
    ast.Not: "Not",
    ast.NotEq: "NotEqual",
    ast.NotIn: "NotIn",
    ast.Or: "Or",
    ast.Pow: "Power",
    ast.RShift: "RightShift",
    ast.Sub: "Subtract",
    ast.UAdd: "Plus",
    ast.USub: "Minus",
}


def _operator(sign: ast.AST) -> Any:
    """Operators are not shared as trivia are, since LibCST replaces a node by its identity."""
    return getattr(new, OPERATOR_NAMES[type(sign)])()


def _unary(lifter: Lifter, node: ast.UnaryOp) -> Any:
    operand = lifter.lift(node.operand, OF_OPERATOR[type(node.op)])
    return new.UnaryOperation(operator=_operator(node.op), expression=operand)


def _binary(lifter: Lifter, node: ast.BinOp) -> Any:
    own = OF_OPERATOR[type(node.op)]
    left, right = (AWAIT, SIGN) if type(node.op) is ast.Pow else (own, own + 1)
    return new.BinaryOperation(
        left=lifter.lift(node.left, left),
        operator=_operator(node.op),
        right=lifter.lift(node.right, right),
    )


def _boolean(lifter: Lifter, node: ast.BoolOp) -> Any:
    tighter = OF_OPERATOR[type(node.op)] + 1
    made = lifter.lift(node.values[0], tighter)
    for value in node.values[1:]:
        right = lifter.lift(value, tighter)
        made = new.BooleanOperation(left=made, operator=_operator(node.op), right=right)
        *_, line, end = extent_of(value)
        rest = lifter.part_of_line(line, end, None)
        end += len(rest) - len(rest.lstrip(")"))
        lifter.placed(made, (node.lineno, node.col_offset, line, end))
    return made


def _compare(lifter: Lifter, node: ast.Compare) -> Any:
    links = [
        new.ComparisonTarget(operator=_operator(sign), comparator=lifter.lift(right, BIT_OR))
        for sign, right in zip(node.ops, node.comparators, strict=True)
    ]
    return new.Comparison(left=lifter.lift(node.left, BIT_OR), comparisons=tuple(links))


def _attribute(lifter: Lifter, node: ast.Attribute) -> Any:
    owner = lifter.lift(node.value, ATOM)
    if type(node.value) is ast.Constant and type(node.value.value) is int:
        parenthesised(owner)  # or the dot would be a decimal point
    return new.Attribute(value=owner, attr=lifter.last_name(node.attr, node))


def _call(lifter: Lifter, node: ast.Call) -> Any:
    given: list[Any] = [*node.args, *node.keywords]
    if node.keywords and node.args and type(node.args[-1]) is ast.Starred:
        given.sort(key=extent_of)
    arguments = tuple([argument(lifter, part) for part in given])
    if len(given) == 1 and type(given[0]) is ast.GeneratorExp:  # it shares those of the call
        object.__setattr__(arguments[0].value, "lpar", ())
        object.__setattr__(arguments[0].value, "rpar", ())
    return new.Call(func=lifter.lift(node.func, ATOM), args=arguments)


def argument(lifter: Lifter, node: ast.expr | ast.keyword) -> Any:
    if type(node) is ast.keyword and node.arg:
        keyword = lifter.name_from(node.arg, node.lineno, node.col_offset)
        made = new.Arg(value=lifter.lift(node.value), keyword=keyword, equal=TIGHT_EQUAL)
    elif type(node) is ast.keyword or type(node) is ast.Starred:
        star = "*" if type(node) is ast.Starred else "**"
        made = new.Arg(value=lifter.lift(node.value), star=star)
    else:
        return new.Arg(value=lifter.lift(node, NAMED))
    return lifter.placed(made, extent_of(node))


def elements(lifter: Lifter, nodes: list[ast.expr]) -> tuple[Any, ...]:
    made = [
        lifter.lift(node) if type(node) is ast.Starred else new.Element(value=lifter.lift(node))
        for node in nodes
    ]
    return tuple(made)


def _tuple(lifter: Lifter, node: ast.Tuple) -> Any:
    made = new.Tuple(elements=elements(lifter, node.elts), lpar=(), rpar=())
    return parenthesised(made) if lifter.opening_bracket(node, node.elts) else made


def _dict(lifter: Lifter, node: ast.Dict) -> Any:
    made = [
        new.DictElement(key=lifter.lift(key), value=lifter.lift(value))
        if key
        else new.StarredDictElement(value=lifter.lift(value, BIT_OR))
        for key, value in zip(node.keys, node.values, strict=True)
    ]
    return new.Dict(elements=tuple(made))


def _subscript(lifter: Lifter, node: ast.Subscript) -> Any:
    index = node.slice
    if type(index) is not ast.Tuple or lifter.opening_bracket(index, index.elts):
        parts = [new.SubscriptElement(slice=_index(lifter, index))]
    elif len(index.elts) == 1 and type(index.elts[0]) is not ast.Starred:
        parts = [new.SubscriptElement(slice=_index(lifter, index.elts[0]), comma=COMMA)]
    else:
        parts = [new.SubscriptElement(slice=_index(lifter, part)) for part in index.elts]
    return new.Subscript(value=lifter.lift(node.value, ATOM), slice=tuple(parts))


def _index(lifter: Lifter, node: ast.expr) -> Any:
    if type(node) is ast.Starred:
        return new.Index(value=lifter.lift(node.value), star="*")
    return lifter.lift(node) if type(node) is ast.Slice else new.Index(value=lifter.lift(node))


def _clauses(lifter: Lifter, nodes: list[ast.comprehension]) -> Any:
    inner = None
    for node in reversed(nodes):
        inner = new.CompFor(
            target=lifter.lift(node.target),
            iter=lifter.lift(node.iter, OR),
            ifs=tuple([new.CompIf(test=lifter.lift(test, OR)) for test in node.ifs]),
            inner_for_in=inner,
            asynchronous=new.Asynchronous() if node.is_async else None,
        )
    return inner


def _comprehension(kind: str) -> Callable[[Lifter, Any], Any]:
    return lambda lifter, node: getattr(new, kind)(
        elt=lifter.lift(node.elt), for_in=_clauses(lifter, node.generators)
    )


LIFTS: Lifts = {
    ast.Attribute: _attribute,
    ast.Await: lambda s, n: new.Await(expression=s.lift(n.value, ATOM)),
    ast.BinOp: _binary,
    ast.BoolOp: _boolean,
    ast.Call: _call,
    ast.Compare: _compare,
    ast.Dict: _dict,
    ast.DictComp: lambda s, n: new.DictComp(
        key=s.lift(n.key), value=s.lift(n.value), for_in=_clauses(s, n.generators)
    ),
    ast.GeneratorExp: _comprehension("GeneratorExp"),
    ast.IfExp: lambda s, n: new.IfExp(
        test=s.lift(n.test, OR), body=s.lift(n.body, OR), orelse=s.lift(n.orelse)
    ),
    ast.List: lambda s, n: new.List(elements=elements(s, n.elts)),
    ast.ListComp: _comprehension("ListComp"),
    ast.Name: lambda s, n: new.Name(value=n.id),
    ast.NamedExpr: lambda s, n: new.NamedExpr(target=s.lift(n.target), value=s.lift(n.value)),
    ast.Set: lambda s, n: new.Set(elements=elements(s, n.elts)),
    ast.SetComp: _comprehension("SetComp"),
    ast.Slice: lambda s, n: new.Slice(
        lower=s.lift(n.lower), upper=s.lift(n.upper), step=s.lift(n.step)
    ),
    ast.Starred: lambda s, n: new.StarredElement(value=s.lift(n.value, BIT_OR)),
    ast.Subscript: _subscript,
    ast.Tuple: _tuple,
    ast.UnaryOp: _unary,
    ast.Yield: lambda s, n: new.Yield(value=s.lift(n.value)),
    ast.YieldFrom: lambda s, n: new.Yield(value=new.From(item=s.lift(n.value))),
}
