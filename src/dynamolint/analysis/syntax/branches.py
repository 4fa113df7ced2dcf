"""The `if` statements that decide whether a point of a file is reached."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.project.trees import children

Test = tuple[cst.CSTNode, bool]
"""An expression, and the outcome that leads on."""

_HOLDERS = (cst.BaseCompoundStatement, cst.BaseSuite, cst.Else, cst.ExceptHandler, cst.Finally)


def tests_on_way(syntax: Syntax, top: cst.CSTNode, at: tuple[int, int]) -> Iterator[Test]:
    """Yield the tests below `top` around a line and column, and those of earlier returns."""
    span = syntax.positions.span
    node: cst.CSTNode | None = top
    while node is not None:
        is_block = isinstance(node, cst.BaseSuite | cst.Module)
        parts = statements_of(node) if is_block else children(node)  # type: ignore[arg-type]
        holders = [part for part in parts if isinstance(part, _HOLDERS)]
        passed = (part for part in holders if span(part)[2:] <= at)
        yield from ((one.test, False) for one in passed if type(one) is cst.If and _returns(one))
        inner = next((part for part in holders if span(part)[:2] <= at < span(part)[2:]), None)
        if isinstance(node, cst.If) and inner is not None:
            yield node.test, inner is node.body
        node = inner


def _returns(branch: cst.If) -> bool:
    return any(type(one) is cst.Return for one in statements_of(branch.body))


def needed_parts(test: cst.CSTNode, outcome: bool) -> Iterator[Test]:
    """Yield the parts of a test without any one of which it has the other outcome."""
    match test:
        case cst.UnaryOperation(operator=cst.Not()):
            yield from needed_parts(test.expression, not outcome)
        case cst.BooleanOperation():
            if isinstance(test.operator, cst.And) is outcome:
                yield from needed_parts(test.left, outcome)
                yield from needed_parts(test.right, outcome)
        case _:
            yield test, outcome
