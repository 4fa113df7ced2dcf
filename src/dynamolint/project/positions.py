"""Lines and columns of nodes, computed only for the definitions that hold a finding.

LibCST does not reproduce all whitespace, so its columns can be off. It does reproduce every
other character. A node is therefore placed by counting such characters from the name of the
nearest definition, which is found in the text.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import libcst as cst
from libcst.metadata import CodePosition, MetadataWrapper, PositionProvider

from dynamolint.project.text import line_at
from dynamolint.project.trees import children

_DEFINITION = re.compile(r"\b(?:def|class)[\s\\]+([^\s(:\[\\]+)")
_Definition = cst.FunctionDef | cst.ClassDef


class Span(NamedTuple):
    """Lines and columns count from 1, and the end column is the first one after the node."""

    line: int
    column: int
    end_line: int
    end_column: int


class _Ruler:
    """Converts between positions in a text and counts of the visible characters before them."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._before_line = [0, *accumulate(map(_visible, self._lines))]

    def count_before(self, position: CodePosition) -> int:
        line = position.line - 1
        return self._before_line[line] + _visible(self._lines[line][: position.column])

    def character(self, count: int) -> tuple[int, int]:
        line = min(bisect_right(self._before_line, count), len(self._lines)) - 1
        remaining = count - self._before_line[line]
        for column, character in enumerate(self._lines[line], start=1):
            remaining -= not character.isspace()
            if remaining < 0:
                return line + 1, column
        return line + 1, 1


def _visible(text: str) -> int:
    return len("".join(text.split()))


class _Segment:
    """Statements that follow each other. The first is a definition, or begins the file."""

    def __init__(self, first: cst.BaseStatement | None = None) -> None:
        self.anchor = first if isinstance(first, _Definition) else None
        self.statements = [first] if first else []
        self.counts: dict[int, tuple[int, int]] = {}


class Positions:
    def __init__(self, tree: cst.Module, text: str, code: str) -> None:
        self._tree = tree
        self._text = text
        self._ruler = _Ruler(text)
        self._segments: dict[int, _Segment] = {}
        self._name_offsets: dict[int, int] = {}
        written = defaultdict(list)
        for match in _DEFINITION.finditer(code):
            written[match[1]].append(match.start(1))
        self._index(written)

    def span(self, node: cst.CSTNode) -> Span:
        segment = self._segments[id(node)]
        if not segment.counts:
            self._measure(segment)
        first, after = segment.counts[id(node)]
        end_line, last_column = self._ruler.character(max(after - 1, first))
        return Span(*self._ruler.character(first), end_line, last_column + 1)

    def line_of_definition(self, node: cst.CSTNode) -> int | None:
        """Return the line of a `def` or a `class`, at far less cost than its span."""
        offset = self._name_offsets.get(id(node))
        return None if offset is None else line_at(self._text, offset)

    def _index(self, written: dict[str, list[int]]) -> None:
        seen: Counter[str] = Counter()
        current = _Segment()
        for statement in self._tree.body:
            if isinstance(statement, _Definition):
                current = _Segment(statement)
            else:
                current.statements.append(statement)
            pending: list[tuple[cst.CSTNode, _Segment]] = [(statement, current)]
            while pending:
                node, segment = pending.pop()
                if type(node) is cst.FunctionDef or type(node) is cst.ClassDef:
                    name = node.name.value
                    offsets = written[name][seen[name] :]
                    seen[name] += 1
                    if offsets:
                        self._name_offsets[id(node)] = offsets[0]
                        if type(node) is cst.FunctionDef:
                            segment = _Segment(node)
                self._segments[id(node)] = segment
                pending += [(child, segment) for child in reversed(children(node))]

    def _measure(self, segment: _Segment) -> None:
        offset = self._name_offsets.get(id(segment.anchor))
        if segment.anchor is not None and offset is not None:
            module = cst.Module(body=[]).with_changes(body=segment.statements)
        else:
            module = self._tree.with_changes(body=self._up_to(segment.statements[-1]))
        ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        ruler = _Ruler(module.code)
        shift = 0
        if segment.anchor is not None and offset is not None:
            in_segment = ruler.count_before(ranges[segment.anchor.name].start)
            shift = _visible(self._text[:offset]) - in_segment
        segment.counts = {
            id(node): (ruler.count_before(at.start) + shift, ruler.count_before(at.end) + shift)
            for node, at in ranges.items()
            if id(node) in self._segments
        }

    def _up_to(self, last: cst.BaseStatement) -> Sequence[cst.BaseStatement]:
        body = self._tree.body
        return body[: next(i for i, statement in enumerate(body) if statement is last) + 1]
