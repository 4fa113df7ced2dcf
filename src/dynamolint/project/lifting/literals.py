"""Numbers and strings, spelt as they are in the text."""

import ast
import sys
from collections.abc import Iterator
from typing import Any

from dynamolint.project.lifting.lifter import (
    NO_SPACE,
    SPACE,
    Lifter,
    Lifts,
    extent_of,
    parse_by_python,
)
from dynamolint.project.lifting.precedence import OR, YIELD
from dynamolint.project.lifting.string_syntax import Field, Literal, literals_in
from dynamolint.project.limits import MAX_CHAIN
from dynamolint.project.nodes import new

_NUMBERS: dict[type, str] = {int: "Integer", float: "Float", complex: "Imaginary"}
_MISPLACES_FIELDS = sys.version_info < (3, 12)


def _constant(lifter: Lifter, node: ast.Constant) -> Any:
    value, kind = node.value, type(node.value)
    if value is None or kind is bool:
        return new.Name(value=repr(value))
    if value is ...:
        return new.Ellipsis()
    text = lifter.written(*extent_of(node))
    if kind in _NUMBERS:
        return getattr(new, _NUMBERS[kind])(value=text)
    if text[0] == text[-1] and text.count(text[0]) == 2:
        return new.SimpleString(value=text)
    return _Strings(lifter, node, text).lift()


def _field_values(node: Any) -> Iterator[ast.expr]:
    for part in getattr(node, "values", ()):
        if type(part) is ast.FormattedValue:
            yield part.value
            yield from _field_values(part.format_spec)


class _Strings:
    """Adjacent strings, which are one node to Python and one each to LibCST."""

    def __init__(self, lifter: Lifter, node: ast.Constant | ast.JoinedStr, text: str) -> None:
        self._lifter, self._node, self._text = lifter, node, text
        self._values = _field_values(node)
        self._cursor = (0, node.lineno, node.col_offset)

    def lift(self) -> Any:
        literals = literals_in(self._text)
        if type(self._node) is ast.Constant and not 1 < len(literals) <= MAX_CHAIN:
            # A longer chain would nest too deeply, so it is written as one string.
            return new.SimpleString(value=repr(self._node.value) if literals[1:] else self._text)
        *others, made = map(self._literal, literals)
        extents = self._lifter.extents
        for left in reversed(others):
            extent = (*extents[id(left)][:2], *extents[id(made)][2:])
            made = new.ConcatenatedString(left=left, right=made, whitespace_between=SPACE)
            extents[id(made)] = extent
        return made

    def _advance(self, offset: int) -> tuple[int, int]:
        """Return the line and the byte of an offset in the text. Offsets come in order."""
        last, line, column = self._cursor
        passed = self._text[last:offset]
        _, newline, tail = passed.rpartition("\n")
        line, column = line + passed.count("\n"), len(tail.encode()) + (0 if newline else column)
        self._cursor = (offset, line, column)
        return line, column

    def _literal(self, literal: Literal) -> Any:
        start, text = self._advance(literal.start), self._text[literal.start : literal.end]
        if literal.parts is None:
            made = new.SimpleString(value=text)
        else:
            parts = self._parts(literal.parts, _MISPLACES_FIELDS and "\n" in text)
            opening = literal.prefix + literal.quote
            made = new.FormattedString(parts=parts, start=opening, end=literal.quote)
        return self._lifter.placed(made, (*start, *self._advance(literal.end)))

    def _parts(self, parts: list[str | Field], is_misplaced: bool) -> tuple[Any, ...]:
        return tuple(
            new.FormattedStringText(value=part)
            if isinstance(part, str)
            else self._field(part, is_misplaced)
            for part in parts
        )

    def _field(self, field: Field, is_misplaced: bool) -> Any:
        value, text = next(self._values), self._text[field.start : field.end]
        if is_misplaced:
            line, column = self._advance(field.start)
            parsed: Any = parse_by_python(f"({' ' * (column - 1)}{text})")
            value = ast.increment_lineno(parsed.body[0].value, line - 1)
        code, specification = text.strip(), field.specification
        # Before `=`, spaces are printed. Elsewhere one keeps two braces from being an escape.
        before, _, after = text.partition(code)
        if field.equal is None:
            before, after = " " * code.lstrip("( \t\n").startswith("{"), ""
        return new.FormattedStringExpression(
            expression=self._lifter.lift(value, OR if code.startswith("(") else YIELD),
            conversion=field.conversion,
            format_spec=None if specification is None else self._parts(specification, is_misplaced),
            whitespace_before_expression=_spaces(before),
            equal=field.equal
            and new.AssignEqual(
                whitespace_before=_spaces(after), whitespace_after=_spaces(field.equal)
            ),
        )


def _spaces(text: str) -> Any:
    return new.SimpleWhitespace(value=" " * text.count(" ")) if text else NO_SPACE


LIFTS: Lifts = {
    ast.Constant: _constant,
    ast.JoinedStr: lambda s, n: _Strings(s, n, s.written(*extent_of(n))).lift(),
}
