"""Finding a project's Python files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from dynamolint.project.errors import UsageError
from dynamolint.project.root import ROOT_MARKERS, is_project_root

_SKIPPED_FOLDERS = frozenset({"__pycache__", "__pypackages__", "node_modules", "site-packages"})
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})

_SUFFIXES = (".py", ".ipynb")

_Ignores = tuple[tuple[Path, GitIgnoreSpec], ...]


class Patterns:
    """Patterns in the syntax of .gitignore, relative to a project's root."""

    def __init__(self, root: Path, patterns: Iterable[str]) -> None:
        self._root = root
        try:
            self._spec = GitIgnoreSpec.from_lines([p.removeprefix("./") for p in patterns])
        except ValueError as error:
            raise UsageError(f"bad path pattern in the settings: {error}") from None

    def match(self, path: Path, *, is_folder: bool = False) -> bool:
        if not self._spec.patterns or not path.is_relative_to(self._root):
            return False
        return self._spec.match_file(path.relative_to(self._root).as_posix() + "/" * is_folder)


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    nested_projects: list[Path] = field(default_factory=list)
    unreadable_folders: dict[Path, str] = field(default_factory=dict)


class _Found(NamedTuple):
    path: Path
    real: str
    is_folder: bool
    ignores: _Ignores


def list_files(top: Path, excluded: Patterns, *, split_projects: bool) -> Listing:
    """List the files below `top`. A file with several names is listed once, by its real one."""
    listing = Listing()
    seen: set[str] = set()
    real_top = top.resolve()
    pending = [_Found(top, str(real_top), _is_folder(top), _ignores_above(top))]
    links: list[_Found] = []
    while pending or links:
        is_link = not pending
        path, real, is_folder, ignores = (pending or links).pop()
        if real in seen or (is_link and real_top.is_relative_to(real)):
            continue
        seen.add(real)
        if not is_folder:
            listing.files.append(path)
            continue
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True)
        except OSError as error:
            listing.unreadable_folders[path] = error.strerror or str(error)
            continue
        names = {entry.name for entry in entries}
        if path != top and names & _ENVIRONMENT_MARKERS:
            continue
        if path != top and split_projects and names & ROOT_MARKERS and is_project_root(path):
            listing.nested_projects.append(path)
            continue
        ignores += _ignores_in(path) if ".gitignore" in names else ()
        for entry in entries:
            child = path / entry.name
            is_folder = _is_folder(entry)
            wanted = _is_source_folder(entry.name) if is_folder else entry.name.endswith(_SUFFIXES)
            if wanted and not (
                excluded.match(child, is_folder=is_folder) or _is_ignored(child, is_folder, ignores)
            ):
                is_link = entry.is_symlink()
                target = os.path.realpath(child) if is_link else f"{real}{os.sep}{entry.name}"
                (links if is_link else pending).append(_Found(child, target, is_folder, ignores))
    listing.files.sort(key=lambda file: file.parts)
    return listing


def _is_folder(entry: Path | os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


def _is_source_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _SKIPPED_FOLDERS


def _ignores_above(top: Path) -> _Ignores:
    """Return the patterns of the enclosing repository, unless they hide `top`, which was named."""
    ignores: _Ignores = ()
    folder = top
    while not (folder / ".git").exists():
        if folder.parent == folder:
            return ()
        folder = folder.parent
        ignores = _ignores_in(folder) + ignores
    return () if _is_ignored(top, True, ignores) else ignores


def _ignores_in(folder: Path) -> _Ignores:
    try:
        text = (folder / ".gitignore").read_text("utf-8-sig", errors="surrogateescape")
    except OSError:
        return ()
    return ((folder, GitIgnoreSpec.from_lines(filter(_is_valid, text.splitlines()))),)


def _is_valid(pattern: str) -> bool:
    """Git passes over a malformed pattern, where pathspec raises."""
    try:
        GitIgnoreSpec.from_lines([pattern])
    except ValueError:
        return False
    return True


def _is_ignored(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
