"""Applying edits to a file, keeping its encoding, its line ends and all that is not edited."""

import io
import re
import tokenize
from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from itertools import accumulate

from dynamolint.engine.report import Edit
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.limits import with_deep_stack
from dynamolint.project.parsing import check_syntax
from dynamolint.project.text import decode

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.lines = text, _LINE.findall(text)
        self._starts = [0, *accumulate(map(len, self.lines))]

    def offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + column - 1

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)


class Edited:
    """A file before and after some edits, and which places of the two are the same."""

    def __init__(self, data: bytes, edits: Iterable[Edit]) -> None:
        self._encoding, _ = tokenize.detect_encoding(
            io.BytesIO(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")).readline
        )
        old = self._old = _Text(data.decode(self._encoding))
        self._changes = sorted(
            (
                old.offset(edit.line, edit.column),
                old.offset(edit.end_line, edit.end_column),
                edit.text.replace("\n", self._line_end(edit.line)),
            )
            for edit in set(edits)
        )
        text = old.text
        for start, end, new in reversed(self._changes):
            text = text[:start] + new + text[end:]
        self._new = _Text(text)

    def _line_end(self, number: int) -> str:
        nearby = self._old.lines[number - 1], self._old.lines[0]
        return next((end for line in nearby if (end := line[len(line.rstrip("\r\n")) :])), "\n")

    @property
    def data(self) -> bytes | None:
        """The new content, or None if it would not be Python in the file's own encoding."""
        try:
            new = self._new.text.encode(self._encoding)
            with_deep_stack(partial(check_syntax, decode(new)))
        except (UnreadableSourceError, UnicodeError):
            return None
        return new

    def old_place(self, line: int, column: int) -> int:
        """Return a number for a place in the old text. All that an edit replaces is one place."""
        offset = self._old.offset(line, column)
        return next((start for start, end, _ in self._changes if start <= offset < end), offset)

    def old_line(self, place: int) -> int:
        """Return the line of the old text that has such a place."""
        return self._old.line_at(place)

    def new_place(self, line: int, column: int) -> int:
        """Return the number that this place of the new text had in the old."""
        offset = self._new.offset(line, column)
        for start, end, new in self._changes:
            if offset < start + len(new):
                return min(offset, start)
            offset -= len(new) - (end - start)
        return offset
