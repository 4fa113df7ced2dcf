"""The files that the analysis reads, parsed on demand."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import libcst as cst

from dynamolint.analysis.syntax.configs import Configs
from dynamolint.analysis.syntax.inputs import Inputs
from dynamolint.analysis.syntax.outlines import exported_names, likeness, star_imports
from dynamolint.analysis.syntax.places import Place
from dynamolint.analysis.syntax.search_path import MAY_EDIT_PATH, AddedFolders, PathReader
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.lookups import Lookups
from dynamolint.project.parsing import check_syntax, parse
from dynamolint.project.project import Project

# A tree takes up to fifty times the memory of its text.
_CHARACTERS_KEPT_PARSED = 5_000_000
_NO_FOLDERS = AddedFolders()
_SEARCHES_WORTH_A_VOCABULARY = 24
_WORD = re.compile(r"\w+", re.ASCII)
_WORDS_APART = bytes(code if _WORD.match(chr(code)) else ord(" ") for code in range(256))


def _vocabulary(text: str) -> bytes:
    """Return each word of a text once, which is a tenth as much to search."""
    return b" ".join(set(text.encode(errors="replace").translate(_WORDS_APART).split()))


@dataclass(eq=False)
class Source:
    """A file that has been parsed."""

    path: Path
    text: str
    syntax: Syntax
    is_foreign: bool
    """Third-party code: it is followed, but nothing is reported in it."""
    quotations: dict[cst.CSTNode, str] = field(default_factory=dict)
    used_words: dict[tuple[str, bool], bool] = field(default_factory=dict)

    @property
    def is_stand_in(self) -> bool:
        """Whether it is one of the files that dynamolint ships in place of a package's source."""
        return self.path.suffix == ".pyi"


@dataclass(frozen=True)
class Site:
    """A node, and the file that it is in."""

    source: Source
    node: cst.CSTNode = field(repr=False)

    @property
    def place(self) -> Place:
        """Its path, lines and columns."""
        return Place(str(self.source.path), *self.source.syntax.positions.span(self.node))


class Sources:
    """The texts and trees of a project, and a record of which a walk has read."""

    def __init__(self, project: Project) -> None:
        self._begin(project)

    def _begin(self, project: Project) -> None:
        self.project = project
        self.read: set[Path] = set()
        self.skimmed: dict[Path, set[Path]] = {}
        """For each module that was imported with a star, the files whose exports were read."""
        self.configs = Configs(project, lambda path: self.read.add(path))
        self.searched: dict[str, list[Path]] = {}
        self.answers: dict[Hashable, Any] = {}
        """The results of searches of the project. Like `read`, they are kept for one root."""
        self._holders: dict[str, list[Path]] = {}
        self._vocabularies: list[bytes] = []
        self.imports = Lookups(project)
        self.unreadable: dict[Path, UnreadableSourceError] = {}
        self._added: dict[Path, AddedFolders] = {}
        self._stars: dict[Path, list[tuple[int, str]]] = {}
        self._texts: dict[Path, str] = {}
        self._parsed: dict[Path, Source] = {}

    def absolute(
        self, name: str, importer: Path, *, may_be_script: bool, added: AddedFolders = _NO_FOLDERS
    ) -> list[Path]:
        """Return the modules that `name` may mean in `importer`, the likeliest first."""
        return self.imports.absolute(name, importer, may_be_script, added.first, added.last)

    def added_folders(self, path: Path) -> AddedFolders:
        """Return what a file puts on `sys.path`."""
        text = self.text(path)
        if path not in self._added:
            self._added[path] = _NO_FOLDERS
            may_edit = ("sys" in text or "addsitedir" in text) and MAY_EDIT_PATH.search(text)
            if may_edit and (source := self.parsed(path)):
                reader = PathReader(source.syntax.tree, path, self.project.root)
                self._added[path] = reader.added_folders()
        return self._added[path]

    def is_own(self, path: Path) -> bool:
        """Whether this is a module of the project."""
        return self.imports.standing(path).is_own

    def is_of_sibling(self, path: Path) -> bool:
        """Whether this file may belong to another project of the repository."""
        return self.imports.standing(path).is_of_sibling

    def is_library(self, path: Path) -> bool:
        """Whether this file is from `search-paths` or the environment."""
        return self.imports.standing(path).in_library is not None

    def refresh(self, project: Project, is_changed: Callable[[Path, str], bool]) -> None:
        """Go on with a later state of the project, keeping the trees of unchanged files."""
        earlier, own = self._parsed, frozenset(project.modules)
        self._begin(project)
        self._parsed = {
            path: source
            for path, source in earlier.items()
            if source.is_foreign != (path in own) and not is_changed(path, source.text)
        }
        self._texts = {path: source.text for path, source in self._parsed.items()}

    def text(self, path: Path) -> str:
        """Return a file's text, which is empty if the file cannot be read."""
        self.read.add(path)
        return self._text(path)

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = self.project.text(path)
            except UnreadableSourceError as error:
                self.unreadable[path] = error
                self._texts[path] = ""
        return self._texts[path]

    def parsed(self, path: Path) -> Source | None:
        """Return a file with its tree, or None if it cannot be read."""
        self.read.add(path)
        is_foreign = not self.is_own(path)  # a root asks this even if the tree is there
        source = self._parsed.pop(path, None)
        if source is None:
            text = self.text(path)
            if path in self.unreadable:
                return None
            try:
                syntax = Syntax(*parse(text))
            except UnreadableSourceError as error:
                self.unreadable[path] = error.with_traceback(None)
                return None
            source = Source(path, text, syntax, is_foreign)
        self._parsed[path] = source
        return source

    def starred(self, path: Path) -> frozenset[str]:
        """Return what `import *` may take from a module, without parsing a thousand files."""
        exported, self.skimmed[path] = self.imports.remembered(
            ("starred", path), lambda: self._behind_stars(path)
        )
        return exported

    def _behind_stars(self, path: Path) -> tuple[frozenset[str], set[Path]]:
        names: set[str] = set()
        pending, seen = [path], {path}
        for module in pending:
            text = self._text(module) if module.suffix == ".py" else ""
            names |= exported_names(text)
            for star in star_imports(text):
                if (new := self._origin(module, *star)) and new not in seen:
                    pending.append(new)
                    seen.add(new)
        return frozenset(names), seen

    def may_export(self, path: Path, name: str) -> bool:
        """Answer the same for one name. Of a library's thousand files, this mostly reads a few."""
        pending, seen = [path], self.skimmed.setdefault(path, set())
        visited = {path}
        while pending:
            seen.add(module := pending.pop())
            text = self._text(module) if module.suffix == ".py" else ""
            if name in text and name in exported_names(text):
                return True
            if module not in self._stars:
                self._stars[module] = star_imports(text)
            below = sorted(self._stars[module], key=lambda star: likeness(star[1], name))
            found = (self._origin(module, *star) for star in below)
            pending += [new for new in found if new and new not in visited]
            visited.update(pending)
        return False

    def _origin(self, module: Path, dots: int, dotted: str) -> Path | None:
        if dots:
            return self.imports.relative(dotted, dots, module)
        return next(iter(self.absolute(dotted, module, may_be_script=True)), None)

    def check_syntax(self, path: Path) -> None:
        """Find out whether a file is unreadable, without the cost of its tree."""
        text = self.text(path)
        if path not in self._parsed and path not in self.unreadable:
            try:
                check_syntax(text)
            except UnreadableSourceError as error:
                self.unreadable[path] = error.with_traceback(None)

    def files_with(self, text: str) -> list[Path]:
        """Return the files whose text holds this, which are all that can use it, and more."""
        if text not in self._holders:
            paths = self.project.modules
            if len(self._holders) >= _SEARCHES_WORTH_A_VOCABULARY and _WORD.fullmatch(text):
                self._vocabularies = self._vocabularies or [
                    _vocabulary(self._text(path)) for path in paths
                ]
                word, pairs = text.encode(), zip(paths, self._vocabularies, strict=True)
                self._holders[text] = [path for path, words in pairs if word in words]
            else:
                self._holders[text] = [path for path in paths if text in self._text(path)]
        self.searched[text] = self._holders[text]
        return self._holders[text]

    def take_inputs(self) -> Inputs:
        """Return all that was read and asked since the last call, and begin a new record."""
        inputs = Inputs(
            sorted(map(str, self.read)),
            sorted(map(str, set().union(*self.skimmed.values()))),
            {text: [*map(str, paths)] for text, paths in self.searched.items()},
            self.imports.asked,
            self.configs.asked,
            dict(self.imports.listed) if self.imports.asked else {},
        )
        self.read, self.skimmed, self.searched, self.answers = set(), {}, {}, {}
        self.imports.asked, self.configs.asked, self.configs.broken = {}, {}, {}
        return inputs

    def trim(self) -> None:
        """Drop the trees that were used longest ago. Call it only between roots."""
        size = sum(len(source.text) for source in self._parsed.values())
        while size > _CHARACTERS_KEPT_PARSED and len(self._parsed) > 1:
            size -= len(self._parsed.pop(next(iter(self._parsed))).text)
