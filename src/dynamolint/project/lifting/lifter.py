"""What the lifts of all kinds of node share: the text, the extents, and parentheses."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import libcst as cst

from dynamolint.project.lifting import precedence
from dynamolint.project.lifting.precedence import LOOSE, TEST
from dynamolint.project.nodes import new

Extent = tuple[int, int, int, int]
"""A line and the bytes before a node in it, and the same for its end."""
Lifts = dict[type | None, Callable[["Lifter", Any], Any]]
"""For each kind of Python's nodes, the function that makes LibCST's."""

NO_SPACE, SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")
TIGHT_EQUAL = cst.AssignEqual(whitespace_before=NO_SPACE, whitespace_after=NO_SPACE)
COMMA = cst.Comma()
extent_of = attrgetter("lineno", "col_offset", "end_lineno", "end_col_offset")

_LEFT, _RIGHT = (cst.LeftParen(),), (cst.RightParen(),)
_NEWEST_GRAMMAR = (3, 13)
_COMMENT = re.compile("#.*")


def parse_by_python(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text, feature_version=_NEWEST_GRAMMAR)


def parenthesised(made: Any) -> Any:
    """Put one more pair of parentheses around a node that has just been made."""
    object.__setattr__(made, "lpar", made.lpar + _LEFT)
    object.__setattr__(made, "rpar", made.rpar + _RIGHT)
    return made


class Lifter:
    """Makes the nodes of one file, and records where each is."""

    def __init__(self, lines: Sequence[str], lifts: Mapping[Any, Callable[..., Any]]) -> None:
        self.lines = lines
        self.extents: dict[int, Extent] = {}
        self.is_in_function = False
        self._lifts = lifts
        self._encoded: dict[int, bytes] = {}

    def lift(self, node: Any, loosest: int = TEST) -> Any:
        """Make a node, for a place that takes no looser expression without parentheses."""
        if node is None:
            return None
        kind = type(node)
        made = self._lifts[kind](self, node)
        self.extents[id(made)] = extent_of(node)
        return parenthesised(made) if kind in LOOSE and precedence.of(node) < loosest else made

    def placed(self, made: Any, extent: Extent) -> Any:
        self.extents[id(made)] = extent
        return made

    def name_from(self, name: str, line: int, start: int) -> Any:
        made = new.Name(value=name)
        self.extents[id(made)] = (line, start, line, start + len(name.encode()))
        return made

    def last_name(self, name: str, node: Any) -> Any:
        """Make the name that `node` ends with."""
        made, line, end = new.Name(value=name), node.end_lineno, node.end_col_offset
        self.extents[id(made)] = (line, end - len(name.encode()), line, end)
        return made

    def written(self, line: int, start: int, end_line: int, end: int) -> str:
        """Return the text of an extent."""
        if line == end_line:
            return self.part_of_line(line, start, end)
        first, last = self.part_of_line(line, start, None), self.part_of_line(end_line, 0, end)
        return "\n".join([first, *self.lines[line : end_line - 1], last])

    def part_of_line(self, line: int, start: int, end: int | None) -> str:
        text = self.lines[line - 1]
        if text.isascii():
            return text[start:end]
        if line not in self._encoded:
            self._encoded[line] = text.encode()
        return self._encoded[line][start:end].decode(errors="ignore")

    def starts_line(self, node: ast.stmt) -> bool:
        before = self.lines[node.lineno - 1][: node.col_offset]
        return not before or before.isspace()

    def opening_bracket(self, node: Any, parts: Sequence[Any]) -> str:
        """Return the bracket of a tuple or a sequence pattern, if it has one: `(a), b` has none."""
        whole = extent_of(node)
        if not parts:
            return self.written(*whole)[0]
        first = extent_of(parts[0])
        if first[:2] == whole[:2]:
            return ""
        before = self.written(*whole[:2], *first[:2])
        after = self.written(*first[2:], *(extent_of(parts[1])[:2] if parts[1:] else whole[2:]))
        closed = _COMMENT.sub("", after).partition(",")[0].count(")")
        return before[0] if before[0] == "[" or _COMMENT.sub("", before).count("(") > closed else ""
