"""The statements of a file, in terms that outlast moving and formatting them."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dynamolint.engine.baseline import fingerprint
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.project import Project
from dynamolint.project.text import logical_line_end

_DEFINITION = re.compile(r"(?:async\s+)?(?:def|class)\s+(\w+)")


class Statement(NamedTuple):
    """A simple statement, or the head of a compound one."""

    owner: str = ""
    """The classes and functions around it, as in `Net.forward`."""
    text: str = ""
    previous: str = ""
    """Like `text`, it is a fingerprint."""


class Statements:
    """They are read from the text, so that a file need not parse."""

    def __init__(self, project: Project, path: Path) -> None:
        self._by_line: dict[tuple[int | None, int], Statement] = {}
        self.counts: Counter[tuple[str, str]] = Counter()
        """How often each owner has each text."""
        for cell, text in _texts(project, path).items():
            self._add(cell, text)

    def at(self, cell: int | None, line: int) -> Statement:
        return self._by_line.get((cell, line), Statement())

    def _add(self, cell: int | None, text: str) -> None:
        owners: list[tuple[int, str]] = []
        start, line, previous = 0, 1, ""
        while start < len(text):
            end = logical_line_end(text, start)
            written = text[start:end]
            code, lines = written.lstrip(), written.count("\n") + 1
            if code and not code.startswith("#"):
                indent = len(written) - len(code)
                owners = [owner for owner in owners if owner[0] < indent]
                if definition := _DEFINITION.match(code):
                    owners.append((indent, definition[1]))
                found = Statement(".".join(name for _, name in owners), fingerprint(code), previous)
                self._by_line.update(((cell, line + offset), found) for offset in range(lines))
                self.counts[found.owner, found.text] += 1
                previous = found.text
            start, line = end + 1, line + lines


def _texts(project: Project, path: Path) -> Mapping[int | None, str]:
    try:
        if path.suffix != ".ipynb":
            return {None: project.text(path)}
        cells = project.notebooks.open(path).lines
        return {cell: "\n".join(lines) for cell, lines in cells.items()}
    except UnreadableSourceError:
        return {}
