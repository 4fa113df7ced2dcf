"""Where the nodes of a tree are in its text."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import libcst as cst

from dynamolint.project.lifting import Extent
from dynamolint.project.trees import children


class Span(NamedTuple):
    """Lines and columns count from 1, and the end column is the first one after the node."""

    line: int
    column: int
    end_line: int
    end_column: int


class Positions(ABC):
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines

    @abstractmethod
    def span(self, node: cst.CSTNode) -> Span:
        """A node's own parentheses are no part of it, but those of a tuple may be."""

    def text(self, node: cst.CSTNode) -> str:
        line, column, end_line, end_column = self.span(node)
        lines = [*self.lines[line - 1 : end_line]]
        lines[-1] = lines[-1][: end_column - 1]
        return "\n".join(lines)[column - 1 :]


class LiftedPositions(Positions):
    def __init__(self, lines: Sequence[str], extents: Mapping[int, Extent]) -> None:
        super().__init__(lines)
        self._extents = extents

    def span(self, node: cst.CSTNode) -> Span:
        extent = self._extents.get(id(node))
        if extent is None:
            return self._around_parts(node)
        line, start, end_line, end = extent
        return Span(line, self._column(line, start), end_line, self._column(end_line, end))

    def _column(self, line: int, offset: int) -> int:
        """Python counts bytes."""
        text = self.lines[line - 1]
        return 1 + (
            offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore"))
        )

    def _around_parts(self, node: cst.CSTNode) -> Span:
        spans = [self.span(part) for part in children(node)]
        spans = [span for span in spans if span != _NOWHERE] or [_NOWHERE]
        return Span(*min(span[:2] for span in spans), *max(span[2:] for span in spans))


_NOWHERE = Span(1, 1, 1, 1)


class ParsedPositions(Positions):
    """LibCST does not reproduce all whitespace, so its columns can be off.

    It does reproduce every other character, so a node is placed by counting those.
    """

    def __init__(self, lines: Sequence[str], tree: cst.Module) -> None:
        super().__init__(lines)
        self._tree = tree

    @cached_property
    def _measures(self) -> tuple[Mapping[cst.CSTNode, Any], "_Ruler", "_Ruler"]:
        from libcst.metadata import MetadataWrapper, PositionProvider

        ranges = MetadataWrapper(self._tree, unsafe_skip_copy=True).resolve(PositionProvider)
        return ranges, _Ruler(self._tree.code.split("\n")), _Ruler(self.lines)

    def span(self, node: cst.CSTNode) -> Span:
        ranges, generated, written = self._measures
        at = ranges.get(node)
        if at is None:
            return _NOWHERE
        first, after = (generated.count_before(end.line, end.column) for end in (at.start, at.end))
        end_line, last_column = written.character(max(after - 1, first))
        return Span(*written.character(first), end_line, last_column + 1)


class _Ruler:
    """Converts between positions in a text and counts of the visible characters before them."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._before_line = [0, *accumulate(map(_visible, lines))]

    def count_before(self, line: int, column: int) -> int:
        return self._before_line[line - 1] + _visible(self._lines[line - 1][:column])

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
