"""Which files git ignores, asked folder by folder on the way down."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.patterns import Pattern, parse_pattern, verdict
from dynamolint.project.repository import Repository, repository_of
from dynamolint.project.text import MAX_BYTES, read_bytes

_ANY_NEW_MODULE = "\1.py"


class Ignores(NamedTuple):
    """What holds inside one folder."""

    repository: Repository
    prefix: str = ""
    """The folder's path from the root of the repository, with a final slash."""
    lists: tuple[tuple[int, list[Pattern]], ...] = ()
    """The strongest first, each with the length of its own folder's prefix."""
    is_ignored: bool = False
    """The folder is ignored, so that only what is tracked counts."""

    @classmethod
    def of_repository(cls, root: Path) -> Ignores:
        repository = Repository(root)
        return cls(repository)._with(repository.exclude_files())

    @classmethod
    def above(cls, top: Path, *, is_root: bool) -> Ignores:
        """Return what holds where a walk begins. Patterns that hide all of it do not count."""
        top = top.resolve()
        root = repository_of(top) or top
        ignores, folder = cls.of_repository(root), root
        for name in top.relative_to(root).parts:
            ignores = ignores.with_gitignore(folder)
            ignores = ignores._inside(name, is_ignored=ignores._hides(name, is_folder=True))
            folder /= name
        lifted = ignores._replace(lists=(), is_ignored=False)
        if is_root:
            return (lifted if ignores.hides_project() else ignores).with_gitignore(top)
        own = ignores.with_gitignore(top)
        if not own._hides(_ANY_NEW_MODULE, is_folder=False):
            return own
        own = lifted.with_gitignore(top)
        return lifted if own._hides(_ANY_NEW_MODULE, is_folder=False) else own

    def hides_project(self) -> bool:
        """Whether git keeps nothing of a project in this folder, which lies inside its tree."""
        is_hidden = bool(self.prefix) and self._hides(_ANY_NEW_MODULE, is_folder=False)
        return is_hidden and not self.repository.tracks_below(self.prefix[:-1])

    def with_gitignore(self, folder: Path) -> Ignores:
        file = folder / ".gitignore"
        is_link = os.path.islink(file)  # noqa: PTH114 (Path raises without permission)
        return self if self.is_ignored or is_link else self._with([file])

    def passes(self, name: str, *, is_folder: bool) -> Ignores | None:
        """Return None if git ignores an entry of this folder, or else what holds inside it."""
        if self._hides(name, is_folder=is_folder) and not self.repository.tracks(
            self.prefix + name
        ):
            has_tracked = is_folder and self.repository.tracks_below(self.prefix + name)
            return self._inside(name, is_ignored=True) if has_tracked else None
        return self._inside(name, is_ignored=False) if is_folder else self

    def _inside(self, name: str, *, is_ignored: bool) -> Ignores:
        return Ignores(self.repository, f"{self.prefix}{name}/", self.lists, is_ignored)

    def _hides(self, name: str, *, is_folder: bool) -> bool:
        if self.is_ignored:
            return True
        path = self.prefix + name
        verdicts = (verdict(patterns, path[start:], is_folder) for start, patterns in self.lists)
        return next((found for found in verdicts if found is not None), False)

    def _with(self, files: Iterable[Path]) -> Ignores:
        ignores_case = self.repository.ignores_case
        patterns = [pattern for file in files for pattern in _patterns_in(file, ignores_case)]
        added = ((len(self.prefix), patterns),) if patterns else ()
        return self._replace(lists=added + self.lists)


def _patterns_in(file: Path, ignores_case: bool) -> list[Pattern]:
    """Git passes over a file that it cannot read, and over a malformed pattern."""
    try:
        text = read_bytes(file, MAX_BYTES).decode("utf-8-sig", errors="surrogateescape")
    except UnreadableSourceError:
        return []
    patterns = []
    for line in text.split("\n"):
        with contextlib.suppress(ValueError):
            patterns.append(parse_pattern(line.removesuffix("\r"), ignores_case=ignores_case))
    return [pattern for pattern in patterns if pattern]
