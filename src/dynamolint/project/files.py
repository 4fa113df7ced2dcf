"""Finding a project's Python files."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dynamolint.project.ignoring import Ignores
from dynamolint.project.patterns import Patterns
from dynamolint.project.root import ROOT_MARKERS, is_project_root

_SKIPPED_FOLDERS = frozenset({"__pycache__", "__pypackages__", "node_modules", "site-packages"})
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})

_SUFFIXES = (".py", ".ipynb")


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    nested_projects: list[Path] = field(default_factory=list)
    unreadable_folders: dict[Path, str] = field(default_factory=dict)
    git_refusals: dict[Path, str] = field(default_factory=dict)
    """The repositories whose tracked files may be missing, and why."""


class _Found(NamedTuple):
    path: Path
    real: str
    is_folder: bool
    ignores: Ignores


def list_files(
    top: Path,
    excluded: Patterns,
    *,
    is_root: bool,
    split_projects: bool,
    suffixes: tuple[str, ...] = _SUFFIXES,
) -> Listing:
    """List the files below `top`. A file with several names is listed once, by its real one."""
    listing = Listing()
    seen: set[str] = set()
    real_top = top.resolve()
    pending = [_Found(top, str(real_top), _is_folder(top), Ignores.above(top, is_root=is_root))]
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
        is_project = path != top and names & ROOT_MARKERS and is_project_root(path)
        if split_projects and is_project and (".git" in names or not ignores.hides_project()):
            listing.nested_projects.append(path)
            continue
        if path != top:
            ignores = Ignores.of_repository(Path(real)) if ".git" in names else ignores
            ignores = ignores.with_gitignore(path) if ".gitignore" in names else ignores
        for entry in entries:
            is_folder = _is_folder(entry)
            if not (_is_source_folder(entry.name) if is_folder else entry.name.endswith(suffixes)):
                continue
            child = path / entry.name
            if not excluded.match(child, is_folder=is_folder) and (
                inside := ignores.passes(entry.name, is_folder=is_folder)
            ):
                is_link = entry.is_symlink()
                target = os.path.realpath(child) if is_link else f"{real}{os.sep}{entry.name}"
                (links if is_link else pending).append(_Found(child, target, is_folder, inside))
        if ignores.repository.refusal:
            listing.git_refusals[ignores.repository.root] = ignores.repository.refusal
    listing.files.sort(key=lambda file: file.parts)
    return listing


def _is_folder(entry: Path | os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


def _is_source_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _SKIPPED_FOLDERS
