"""All that a walk may ask about which modules there are. A new file can change only these."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dynamolint.project.environments.layout import modules_in
from dynamolint.project.notebook_imports import resolver_for
from dynamolint.project.project import Project
from dynamolint.project.questions import Questioned, question


class Standing(NamedTuple):
    """Whose file it is."""

    is_own: bool
    in_library: Path | None = None
    """Its path from the package's name on, if it is from `search-paths` or the environment."""
    is_of_sibling: bool = False


class Lookups(Questioned):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._resolver = resolver_for(project)
        self._own = frozenset(project.modules)
        self.listed = self._resolver.listed

    @question
    def absolute(
        self,
        name: str,
        importer: Path,
        may_be_script: bool,
        first: Sequence[Path],
        last: Sequence[Path],
    ) -> list[Path]:
        """Return the modules that `name` may mean in `importer`, the likeliest first."""
        found = self._resolver.absolute(
            name, importer, may_be_script=may_be_script, first=first, last=last
        )
        return list(dict.fromkeys(found))

    @question
    def relative(self, name: str, level: int, importer: Path) -> Path | None:
        return self._resolver.relative(name, level, importer)

    @question
    def submodule(self, module: Path, name: str) -> Path | None:
        return self._resolver.submodule(module, name)

    @question
    def installed(self, name: str) -> Path | None:
        """Return the module of this name in the environment."""
        return next(self._resolver.installed(name), None)

    @question
    def is_in_environment(self, name: str) -> bool | None:
        """Whether a module is installed, or None if only a hook or its package could tell."""
        environment = self._project.environment
        if environment is None:
            return None
        for base, way in environment.bases_of(name):
            self._resolver.watch(base.joinpath(*way[:-1]))
        return environment.has_module(name)

    @question
    def has_module_named(self, name: str) -> bool:
        """Whether a longer `sys.path` could make this name mean a file of the project."""
        return self._resolver.has_module_named(name)

    @question
    def is_module_name(self, word: str) -> bool:
        """Whether one of the project's modules, or the folder of one, has this name."""
        return word in self._last_names

    @cached_property
    def _last_names(self) -> frozenset[str]:
        return frozenset(name for path in self._own for name in (path.stem, path.parent.name))

    @question
    def packages_above(self, module: Path) -> list[Path]:
        """Return the `__init__.py` of each package that a module is in."""
        return list(self._resolver.packages_above(module))

    @question
    def module_names(self, path: Path) -> list[str]:
        """Return the dotted names under which a file can be imported, the usual one first."""
        return self._resolver.module_names(path)

    @question
    def own_module(self, dotted: str) -> Path | None:
        """Return the project's module that can be imported under this name."""
        return self.own_by_name.get(dotted)

    @cached_property
    def own_by_name(self) -> dict[str, Path]:
        """This is not recorded, and so is only for the hint in an error."""
        own = (*self._project.notebooks.written, *self._project.files)
        return {dotted: path for path in own for dotted in self._resolver.module_names(path)}

    @question
    def own_below(self, folder: Path) -> list[Path]:
        """Return the project's modules in a folder, at any depth."""
        return [path for path in self._project.modules if folder in path.parents]

    @question
    def files_in(self, folder: Path) -> list[Path]:
        """Return the Python files that are directly in a folder, whoever they belong to."""
        self._resolver.watch(folder)
        return sorted(folder.glob("*.py"))

    @question
    def holds_module(self, folder: Path, name: str) -> bool:
        """Whether a folder has something of this name to import, with or without source."""
        self._resolver.watch(folder)
        return name in modules_in(folder)

    @question
    def standing(self, path: Path) -> Standing:
        if path in self._own:
            return Standing(is_own=True)
        in_library = self._project.library_path(path)
        is_near = any(map(path.is_relative_to, self._project.siblings))
        return Standing(False, in_library, is_near and in_library is None)
