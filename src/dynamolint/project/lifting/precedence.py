"""How tightly expressions bind. One that is looser than its place allows needs parentheses."""

import ast
from typing import Any

YIELD, NAMED, TEST, OR, AND, NOT, COMPARISON = range(7)
BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER, AWAIT, ATOM = range(7, 17)

OF_OPERATOR: dict[type, int] = {
    ast.Or: OR,
    ast.And: AND,
    ast.Not: NOT,
    ast.BitOr: BIT_OR,
    ast.BitXor: BIT_XOR,
    ast.BitAnd: BIT_AND,
    **dict.fromkeys([ast.LShift, ast.RShift], SHIFT),
    **dict.fromkeys([ast.Add, ast.Sub], SUM),
    **dict.fromkeys([ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod], PRODUCT),
    **dict.fromkeys([ast.UAdd, ast.USub, ast.Invert], SIGN),
    ast.Pow: POWER,
}
_OF_KIND: dict[type, int] = {
    ast.Yield: YIELD,
    ast.YieldFrom: YIELD,
    ast.NamedExpr: NAMED,
    ast.Lambda: TEST,
    ast.IfExp: TEST,
    ast.Compare: COMPARISON,
    ast.Await: AWAIT,
}
LOOSE = frozenset({*_OF_KIND, ast.BinOp, ast.BoolOp, ast.UnaryOp})
"""The kinds of expression that are not atoms."""


def of(node: Any) -> int:
    """Return the precedence of an expression whose kind is loose."""
    kind = type(node)
    return _OF_KIND[kind] if kind in _OF_KIND else OF_OPERATOR[type(node.op)]
