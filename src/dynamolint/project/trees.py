"""Walking LibCST trees without their trivia, many times faster than a visitor."""

import dataclasses
from collections.abc import Iterator
from functools import cache

import libcst as cst

from dynamolint.project.nodes import DeferredStatements

_TRIVIA_WORDS = ("whitespace", "lines", "bracket", "brace", "colon", "comma", "newline")
_TRIVIA = frozenset(
    {"lpar", "rpar", "dot", "equal", "header", "footer", "indent", "operator", "relative", "star"}
    | {"asynchronous", "encoding", "default_indent", "start", "end", "conversion", "separator"}
)
_SEQUENCES = (tuple, list, DeferredStatements)


@cache
def _child_fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    return tuple(
        field.name
        for field in dataclasses.fields(kind)
        if field.name not in _TRIVIA
        and field.type not in (str, "str")
        and not any(word in field.name for word in _TRIVIA_WORDS)
    )


def children(node: cst.CSTNode) -> list[cst.CSTNode]:
    found: list[cst.CSTNode] = []
    for name in _child_fields(type(node)):
        child = getattr(node, name)
        if type(child) in _SEQUENCES:
            found += child
        elif child is not None and type(child) is not cst.MaybeSentinel:
            found.append(child)
    return found


def walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Yield `node` and all below it. Statements come in the order of the source."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if type(node) is not cst.Name:
            pending += reversed(children(node))


def dotted_name(node: cst.CSTNode | None) -> str | None:
    """Return `a.b.c` for a chain of attributes on a name."""
    parts = []
    while type(node) is cst.Attribute:
        parts.append(node.attr.value)
        node = node.value
    return ".".join([node.value, *reversed(parts)]) if type(node) is cst.Name else None


def captures(pattern: cst.CSTNode) -> list[cst.Name]:
    """Return the names that a pattern of a `match` statement binds."""
    names = (getattr(part, "name", None) or getattr(part, "rest", None) for part in walk(pattern))
    return [name for name in names if name is not None]
