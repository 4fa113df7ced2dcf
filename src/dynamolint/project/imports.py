"""Which file an import names."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from dynamolint.project.environments.environment import Environment
from dynamolint.project.environments.layout import MODULE_FILES
from dynamolint.project.questions import digest

ALWAYS_INSTALLED = sys.stdlib_module_names | {"torch", "functorch", "numpy", "typing_extensions"}
"""A neighbour called math.py or torch.py is far more often a submodule than a replacement."""


class ImportResolver:
    """Maps module names to a `.py` file, or to the folder of a package without `__init__.py`."""

    def __init__(
        self,
        root: Path,
        files: Sequence[Path],
        search_paths: Sequence[Path],
        siblings: Sequence[Path] = (),
        environment: Environment | None = None,
    ) -> None:
        self._environment = environment
        self._siblings = siblings
        self._root = root
        self._files = files
        self._search_paths = search_paths
        self.listed: dict[str, str] = {}
        """The folders that its answers depend on, with the digests of their listings."""
        self._listings: dict[Path, frozenset[str]] = {}
        self._module_names: dict[Path, list[str]] = {}
        self._bases: dict[tuple[Path, bool], list[Path]] = {}

    def absolute(
        self,
        name: str,
        importer: Path,
        *,
        may_be_script: bool,
        first: Sequence[Path] = (),
        last: Sequence[Path] = (),
    ) -> Iterator[Path]:
        """Yield the modules that `name` may mean in `importer`, the likeliest first.

        The program puts the folders `first` before the usual ones, and `last` after them.
        """
        parts = name.split(".")
        if parts[0] in ALWAYS_INSTALLED:
            return
        bases = (*first, *self._bases_of(importer, may_be_script), *last)
        if self._environment is not None:  # a package's neighbours are read only if they matter
            sites = (s for s in self._environment.sites if s not in self._search_paths)
            others = [site for site in sites if not importer.is_relative_to(site / parts[0])]
            bases = tuple(base for base in bases if base not in others)
        namespaces = []
        for base in (*bases, *self._package_homes.get(parts[0], ()), *self._sibling_homes(parts)):
            found = self._descend(base, parts)
            if found is not None and (found != importer or self._imports_itself(base, importer)):
                if found.suffix == ".py":
                    yield found
                else:
                    namespaces.append(found)
        if self._environment is not None and self._environment.is_read(parts[0]):
            installed = list(self.installed(name))
            yield from (found for found in installed if found.suffix == ".py")
            namespaces += [found for found in installed if found.suffix != ".py"]
        yield from namespaces

    def installed(self, name: str) -> Iterator[Path]:
        """Yield the modules of this name in the environment."""
        if self._environment is None or name.partition(".")[0] in ALWAYS_INSTALLED:
            return
        yield from filter(None, (self._descend(*way) for way in self._environment.bases_of(name)))
        # A hook may provide `a.b` alone, and make up the package `a`.
        for dotted, target in self._environment.mapped.items():
            if dotted.startswith(f"{name}.") and name not in self._environment.mapped:
                yield target.parents[dotted.count(".") - name.count(".") - 1]

    def _imports_itself(self, base: Path, importer: Path) -> bool:
        """A package can, but a file that is named after the library which it wraps means that."""
        return importer.parent != base and "__init__.py" not in self._list(base)

    def _sibling_homes(self, parts: Sequence[str]) -> list[Path]:
        """Return where other projects of the repository have a module, unless several claim it."""
        homes = [
            home
            for root in self._siblings
            for home in ([root, root / "src"] if "src" in self._list(root) else [root])
        ]
        found = {home: path for home in homes if (path := self._descend(home, parts))}
        return list(found) if sum(path.suffix == ".py" for path in found.values()) < 2 else []

    def has_module_named(self, name: str) -> bool:
        """Whether a longer `sys.path` could make this name mean a file of the project."""
        top = name.partition(".")[0]
        return top not in ALWAYS_INSTALLED and top in self._names_in_project

    @cached_property
    def _names_in_project(self) -> set[str]:
        depth = len(self._root.parts) - 1
        return {part.removesuffix(".py") for file in self._files for part in file.parts[depth:]}

    def packages_above(self, module: Path) -> Iterator[Path]:
        """Yield the `__init__.py` of each package that a module is in."""
        for folder in module.parents:
            if "__init__.py" not in self._list(folder):
                return
            yield folder / "__init__.py"

    def relative(self, name: str, level: int, importer: Path) -> Path | None:
        if level > len(importer.parents):
            return None
        package = importer.parents[level - 1]
        found = self._descend(package, name.split(".")) if name else self._package(package)
        return found or self._mapped_below(package, name)

    def submodule(self, module: Path, name: str) -> Path | None:
        if module.suffix == ".py" and module.name != "__init__.py":
            return None
        package = module.parent if module.suffix == ".py" else module
        return self._descend(package, [name]) or self._mapped_below(package, name)

    def _mapped_below(self, package: Path, name: str) -> Path | None:
        """An editable install may keep a subpackage in another folder."""
        if not (self._environment and self._environment.mapped and name):
            return None
        inside = self._environment.path_in_package(package)
        return next(self.installed(".".join([*inside.parts, name])), None) if inside else None

    def module_names(self, path: Path) -> list[str]:
        """Return the dotted names under which a file can be imported, the usual one first."""
        if path not in self._module_names:
            self._module_names[path] = self._names_of(path)
        return self._module_names[path]

    def _names_of(self, path: Path) -> list[str]:
        module = path.parent if path.name == "__init__.py" else path.with_suffix("")
        bases = self._import_bases(path.parent, may_be_script=False)
        names = [".".join(module.relative_to(b).parts) for b in bases if b in module.parents]
        if self._environment and (inside := self._environment.path_in_package(module)):
            is_own = path.is_relative_to(self._root) and path in self._files
            names.insert(len(names) if is_own else 0, ".".join(inside.parts))
        return list(filter(None, dict.fromkeys(names))) or [module.name]

    def _bases_of(self, importer: Path, may_be_script: bool) -> list[Path]:
        return self._import_bases(importer.parent, may_be_script)

    def _import_bases(self, folder: Path, may_be_script: bool) -> list[Path]:
        key = (folder, may_be_script)
        if key not in self._bases:
            # Any folder on the way up can be on sys.path, but a package only for a script in it.
            upward = [
                above
                for above in (folder, *folder.parents)
                if above.is_relative_to(self._root)
                and (may_be_script or "__init__.py" not in self._list(above))
            ]
            bases = [self._above_top_package(folder), self._root, self._root / "src", *upward]
            self._bases[key] = list(dict.fromkeys([*bases, *self._search_paths]))
        return self._bases[key]

    def _above_top_package(self, folder: Path) -> Path:
        while "__init__.py" in self._list(folder) and folder.parent != folder:
            folder = folder.parent
        return folder

    @cached_property
    def _package_homes(self) -> dict[str, list[Path]]:
        """The folders that hold each top package, as in a repository of several libraries."""
        homes: dict[str, list[Path]] = {}
        for file in self._files:
            home = file.parent.parent
            if file.name == "__init__.py" and "__init__.py" not in self._list(home):
                homes.setdefault(file.parent.name, []).append(home)
        return {name: folders for name, folders in homes.items() if len(folders) == 1}

    def _descend(self, folder: Path, parts: Sequence[str]) -> Path | None:
        for part in parts[:-1]:
            if part not in self._list(folder):
                return None
            folder = folder / part
        names, last = self._list(folder), parts[-1]
        if last in names and "__init__.py" in self._list(folder / last):
            return folder / last / "__init__.py"
        if f"{last}.py" in names:
            return folder / f"{last}.py"
        return self._package(folder / last) if last in names else None

    def _package(self, folder: Path) -> Path | None:
        names = self._list(folder)
        if "__init__.py" in names:
            return folder / "__init__.py"
        holds_code = any(name.endswith(".py") for name in names) or any(
            file.is_relative_to(folder) for file in self._files
        )
        return folder if holds_code else None

    def _list(self, folder: Path) -> frozenset[str]:
        if folder not in self._listings:
            self.watch(folder)
            self._listings[folder] = _importable_names(folder)
        return self._listings[folder]

    def watch(self, folder: Path) -> None:
        """Note a folder before it is looked at, so that no change to it can be missed."""
        if (name := str(folder)) not in self.listed:
            self.listed[name] = listing_digest(name)


def listing_digest(folder: str) -> str:
    """It changes when a module, an extension or a package comes to a folder or leaves it."""
    try:
        with os.scandir(folder) as entries:
            names = [
                entry.name + "/" * (entry.name.isidentifier() and entry.is_dir())
                for entry in entries
                if entry.name.endswith(MODULE_FILES) or "." not in entry.name
                if entry.name != "__pycache__"
            ]
    except OSError:
        names = []
    return digest("\n".join(sorted(names)))


def _importable_names(folder: Path) -> frozenset[str]:
    try:
        with os.scandir(folder) as entries:
            return frozenset(
                entry.name
                for entry in entries
                if entry.name.endswith(".py")
                or (entry.name.isidentifier() and entry.name != "__pycache__" and entry.is_dir())
            )
    except OSError:
        return frozenset()
