"""The `match` statement and its patterns."""

import ast
from typing import Any

from dynamolint.project.lifting.lifter import (
    COMMA,
    NO_SPACE,
    SPACE,
    Lifter,
    Lifts,
    extent_of,
    parenthesised,
)
from dynamolint.project.lifting.precedence import NAMED
from dynamolint.project.lifting.statements import suite
from dynamolint.project.nodes import new


def _match(lifter: Lifter, node: ast.Match) -> Any:
    cases = tuple(
        new.MatchCase(
            pattern=lifter.lift(case.pattern),
            guard=lifter.lift(case.guard, NAMED),
            body=suite(lifter, case.body),
            whitespace_before_if=SPACE if case.guard else NO_SPACE,
            whitespace_after_if=SPACE if case.guard else NO_SPACE,
        )
        for case in node.cases
    )
    return new.Match(subject=lifter.lift(node.subject, NAMED), cases=cases)


def _elements(lifter: Lifter, nodes: list[ast.pattern], **comma: Any) -> tuple[Any, ...]:
    return tuple(
        lifter.placed(new.MatchStar(name=_capture(lifter, node), **comma), extent_of(node))
        if type(node) is ast.MatchStar
        else new.MatchSequenceElement(value=lifter.lift(node), **comma)
        for node in nodes
    )


def _capture(lifter: Lifter, node: ast.MatchAs | ast.MatchStar) -> Any:
    return node.name and lifter.last_name(node.name, node)


def _sequence(lifter: Lifter, node: ast.MatchSequence) -> Any:
    bracket = lifter.opening_bracket(node, node.patterns)
    needs_comma = not bracket and len(node.patterns) == 1
    parts = _elements(lifter, node.patterns, **({"comma": COMMA} if needs_comma else {}))
    if bracket == "(":
        return new.MatchTuple(patterns=parts)
    left, right = (new.LeftSquareBracket(), new.RightSquareBracket()) if bracket else (None, None)
    return new.MatchList(patterns=parts, lbracket=left, rbracket=right)


def _mapping(lifter: Lifter, node: ast.MatchMapping) -> Any:
    entries = tuple(
        new.MatchMappingElement(key=lifter.lift(key), pattern=lifter.lift(pattern))
        for key, pattern in zip(node.keys, node.patterns, strict=True)
    )
    return new.MatchMapping(elements=entries, rest=node.rest and new.Name(value=node.rest))


def _class(lifter: Lifter, node: ast.MatchClass) -> Any:
    keywords = tuple(
        new.MatchKeywordElement(key=new.Name(value=name), pattern=lifter.lift(pattern))
        for name, pattern in zip(node.kwd_attrs, node.kwd_patterns, strict=True)
    )
    positional = _elements(lifter, node.patterns)
    return new.MatchClass(cls=lifter.lift(node.cls), patterns=positional, kwds=keywords)


def _operand(lifter: Lifter, node: ast.pattern | None, *, of_or: bool = False) -> Any:
    is_loose = (type(node) is ast.MatchAs and node.pattern) or (of_or and type(node) is ast.MatchOr)
    return parenthesised(lifter.lift(node)) if is_loose else lifter.lift(node)


def _or(lifter: Lifter, node: ast.MatchOr) -> Any:
    parts = (_operand(lifter, part, of_or=True) for part in node.patterns)
    return new.MatchOr(patterns=tuple(new.MatchOrElement(pattern=part) for part in parts))


LIFTS: Lifts = {
    ast.Match: _match,
    ast.MatchAs: lambda s, n: new.MatchAs(pattern=_operand(s, n.pattern), name=_capture(s, n)),
    ast.MatchClass: _class,
    ast.MatchMapping: _mapping,
    ast.MatchOr: _or,
    ast.MatchSequence: _sequence,
    ast.MatchSingleton: lambda s, n: new.MatchSingleton(value=s.last_name(repr(n.value), n)),
    ast.MatchValue: lambda s, n: new.MatchValue(value=s.lift(n.value)),
}
