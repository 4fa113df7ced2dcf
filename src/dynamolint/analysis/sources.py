"""The files that the analysis reads, parsed on demand."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import libcst as cst

from dynamolint.analysis.syntax import Syntax
from dynamolint.analysis.tables import SUMMARY_FOLDER
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.imports import ImportResolver
from dynamolint.project.parsing import parse
from dynamolint.project.positions import Positions, Span
from dynamolint.project.project import Project
from dynamolint.project.text import code_only, decode, read_text

# A tree takes about a hundred times the memory of its text.
_CHARACTERS_KEPT_PARSED = 3_000_000


@dataclass(eq=False)
class Source:
    path: Path
    text: str
    syntax: Syntax
    is_foreign: bool
    """Third-party code: it is followed, but nothing is reported in it."""

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.syntax.tree, self.text, code_only(self.text))

    @property
    def is_summary(self) -> bool:
        return self.path.parent == SUMMARY_FOLDER


@dataclass(frozen=True)
class Site:
    """A node, and the file that it is in."""

    source: Source
    node: cst.CSTNode = field(repr=False)

    @property
    def span(self) -> Span:
        return self.source.positions.span(self.node)


class Sources:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.imports = ImportResolver(project.root, project.files, project.search_paths)
        self.unreadable: dict[Path, UnreadableSourceError] = {}
        self.star_exports: dict[tuple[Path, str], bool] = {}
        self._own_files = frozenset(project.files)
        self._texts: dict[Path, str] = {}
        self._parsed: dict[Path, Source] = {}

    def text(self, path: Path) -> str:
        """Return a file's text, which is empty if the file cannot be read."""
        if path not in self._texts:
            buffer = self.project.buffers.get(path)
            try:
                self._texts[path] = read_text(path) if buffer is None else decode(buffer)
            except UnreadableSourceError as error:
                self.unreadable[path] = error
                self._texts[path] = ""
        return self._texts[path]

    def parsed(self, path: Path) -> Source | None:
        source = self._parsed.pop(path, None)
        if source is None:
            text = self.text(path)
            if path in self.unreadable:
                return None
            try:
                tree = parse(text, code_only(text))
            except UnreadableSourceError as error:
                self.unreadable[path] = error.with_traceback(None)
                return None
            source = Source(path, text, Syntax(tree), is_foreign=path not in self._own_files)
        self._parsed[path] = source
        return source

    def is_parsed(self, path: Path) -> bool:
        return path in self._parsed

    def trim(self) -> None:
        """Drop the trees that were used longest ago. Call it only between roots."""
        size = sum(len(source.text) for source in self._parsed.values())
        while size > _CHARACTERS_KEPT_PARSED and len(self._parsed) > 1:
            size -= len(self._parsed.pop(next(iter(self._parsed))).text)
