"""Finding and reading every file of a project that may declare torch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dynamolint.project.config_files import dig, read_toml
from dynamolint.project.declarations.conda import environment_lists, pixi_lists
from dynamolint.project.declarations.locks import LOCK_NAME, locked_by_workspace, locked_in
from dynamolint.project.declarations.model import Locked, RequirementList, Role, role_of_file
from dynamolint.project.declarations.pip_files import PipFiles, is_file
from dynamolint.project.declarations.pyproject import pyproject_lists
from dynamolint.project.declarations.setup_cfg import setup_cfg_lists
from dynamolint.project.declarations.tables import pipfile_lists
from dynamolint.project.errors import UsageError

_PIP_FILE = re.compile(r".*requirements?.*\.(txt|in|lock)", re.IGNORECASE)
_ENVIRONMENT_FILE = re.compile(r"(.*[-_.])?(conda|env|environment)([-_.].*)?\.ya?ml", re.IGNORECASE)


@dataclass
class Declared:
    lists: list[RequirementList] = field(default_factory=list)
    locked: list[Locked] = field(default_factory=list)
    python: str = ""
    """The range of Pythons that the project supports, if it says."""
    notices: list[str] = field(default_factory=list)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self.notices.append(f"{error}; what it says about torch was not read")


def read_declared(root: Path) -> Declared:
    declared = Declared()
    files = PipFiles(declared.notices)
    paths = sorted(root.glob("*"))
    for path in paths:
        with declared.noting_errors():
            if LOCK_NAME.fullmatch(path.name):
                declared.locked += locked_in(path)
            elif path.name == "pyproject.toml":
                _read_pyproject(path, declared, files)
            else:
                declared.lists += _manifest_lists(path, files)
    if root / "uv.lock" not in paths:
        with declared.noting_errors():
            declared.locked += locked_by_workspace(root)
    for role, path in sorted(_pip_files(root, paths)):
        if role is Role.MAIN or path not in files.seen:
            with declared.noting_errors():
                declared.lists.append(files.read(role, path))
    return declared


def _read_pyproject(path: Path, declared: Declared, files: PipFiles) -> None:
    table = read_toml(path)
    declared.lists += pyproject_lists(path, table, files)
    declared.lists += pixi_lists(path, dig(table, "tool", "pixi"))
    poetry_python = dig(table, "tool", "poetry", "dependencies", "python")
    declared.python = str(dig(table, "project", "requires-python") or poetry_python or "")


def _manifest_lists(path: Path, files: PipFiles) -> Iterator[RequirementList]:
    match path.name:
        case "setup.cfg":
            yield from setup_cfg_lists(path, files)
        case "setup.py":
            from dynamolint.project.declarations.setup_script import setup_script_lists

            yield from setup_script_lists(path, files)
        case "Pipfile":
            yield from pipfile_lists(path)
        case "pixi.toml":
            yield from pixi_lists(path, read_toml(path))
        case name if _ENVIRONMENT_FILE.fullmatch(name) and "conda-lock" not in name:
            yield from environment_lists(path, role_of_file(path.stem), files)


def _pip_files(root: Path, paths: list[Path]) -> Iterator[tuple[Role, Path]]:
    folders = [path for path in paths if path.name.lower() in ("requirements", "reqs")]
    inside = [path for folder in folders for glob in ("*", "*/*") for path in folder.glob(glob)]
    for path in (*paths, *inside):
        name = path.name if path.parent == root else f"requirements/{path.name}"
        # pip-compile turns the ranges of an .in file into the pins of a .txt file.
        is_compiled = path.suffix == ".in" and is_file(path.with_suffix(".txt"))
        if _PIP_FILE.fullmatch(name) and is_file(path) and not is_compiled:
            yield role_of_file(str(path.relative_to(root).with_suffix(""))), path
