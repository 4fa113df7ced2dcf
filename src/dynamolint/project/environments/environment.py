"""An environment: what is installed in it, and which of that is worth reading."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dynamolint.project.environments.distributions import Distribution, canonical, distributions_in
from dynamolint.project.environments.editables import Additions
from dynamolint.project.environments.layout import locate, modules_in, names_in, text_of

# Dynamo has its own handling of these, or a model says more than their source.
NEVER_READ = frozenset({"einops", "einx", "triton", "packaging", "importlib_metadata"})

_IMPORTS_TORCH = re.compile(r"^(?:import|from) torch\b", re.MULTILINE)
_NO_LIBRARY_CODE = frozenset({"__pycache__", "test", "tests", "testing", "examples"})


@dataclass
class Environment:
    """The folders and hooks through which its Python would import."""

    prefix: Path
    sites: list[Path]
    """The folders that packages are installed into."""
    folders: list[Path]
    """Those and the folders of editable installs, in the order of `sys.path`."""
    mapped: dict[str, Path]
    _is_read: dict[str, bool] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def at(cls, path: Path, root: Path) -> "Environment":
        """Read the environment at a path, for the project at `root`."""
        prefix, own_sites = locate(path)
        added = Additions()
        for site in own_sites:
            added.add_site(site)
        real_root = Path(os.path.realpath(root))

        def spelled(target: Path) -> Path:
            """An installer resolves links, but the project's files are known by its root."""
            real = Path(os.path.realpath(target))
            return root / real.relative_to(real_root) if real.is_relative_to(real_root) else target

        sites = [
            spelled(folder)
            for folder in added.folders
            if folder in own_sites or any(name.endswith(".dist-info") for name in names_in(folder))
        ]
        sites = [site for site in sites if not root.is_relative_to(site)]
        mapped = {name: spelled(target) for name, target in added.mapped.items()}
        return cls(spelled(prefix), sites, list(map(spelled, added.folders)), mapped)

    @cached_property
    def stamp(self) -> str:
        """It changes when a package is installed, upgraded or removed."""
        return repr((self.packages, sorted(self._top_names)))

    @cached_property
    def packages(self) -> str:
        """The same, but it stays when a project that is installed as editable gains a file."""
        versions = [(key, one.path.name, one.version) for key, one in self._distributions.items()]
        return repr((self.folders, self.mapped, versions))

    @cached_property
    def _distributions(self) -> dict[str, Distribution]:
        found = (pair for folder in reversed(self.folders) for pair in distributions_in(folder))
        return dict(found)

    @cached_property
    def _top_names(self) -> frozenset[str]:
        names = (name for folder in self.folders for name in modules_in(folder))
        return frozenset([*names, *(name.partition(".")[0] for name in self.mapped)])

    def distribution(self, name: str) -> Distribution | None:
        """Return the distribution of this name, however that is spelled."""
        return self._distributions.get(canonical(name))

    @cached_property
    def providers(self) -> dict[str, list[Distribution]]:
        """The distributions that provide each top-level name."""
        found: dict[str, list[Distribution]] = {}
        for one in self._distributions.values():
            for name in one.top_names:
                found.setdefault(name, []).append(one)
        return found

    def bases_of(self, name: str) -> Iterator[tuple[Path, list[str]]]:
        """Yield each folder that a dotted name may be found from, with the way down from there."""
        parts = name.split(".")
        yield from ((folder, parts) for folder in self.folders)
        for length in range(len(parts), 0, -1):
            if target := self.mapped.get(".".join(parts[:length])):
                yield target.parent, [target.name, *parts[length:]]

    def has_module(self, name: str) -> bool | None:
        """Whether a module can be imported, or None if only a hook or its package could tell."""
        top = name.partition(".")[0]
        if top not in self._top_names:
            return None if self.distribution(top) else False
        homes = ((base.joinpath(*way[:-1]), way[-1]) for base, way in self.bases_of(name))
        return top == name or any(last in modules_in(folder) for folder, last in homes) or None

    def is_read(self, top: str) -> bool:
        """Whether eager code is followed into a package, which matters only if it builds models.

        That holds for an editable install, and for one that requires torch or defines a `forward`.
        """
        if top not in self._is_read:
            self._is_read[top] = top in self._top_names and self._builds_models(top)
        return self._is_read[top] and top not in NEVER_READ

    def _builds_models(self, top: str) -> bool:
        homes = [site / top for site in self.sites if top in modules_in(site)]
        named = self.distribution(top)
        owners = [named] if named else self.providers.get(top, [])
        if not homes or any(one.needs_torch for one in owners):
            return True
        texts = (text_of(file) for home in homes for file in _sources_of(home))
        return any("def forward(" in text and _IMPORTS_TORCH.search(text) for text in texts)

    def path_in_package(self, file: Path) -> Path | None:
        """Return the path of one of its files from the name of the top package on."""
        for name, target in sorted(self.mapped.items(), reverse=True):
            if file.is_relative_to(target):
                return Path(*name.split("."), file.relative_to(target))
            if file.with_suffix("") == target:
                return Path(*name.split(".")).with_suffix(file.suffix)
        below = (file.relative_to(f) for f in self.folders if file.is_relative_to(f))
        return min(below, key=lambda path: len(path.parts), default=None)

    def holds(self, file: Path, root: Path) -> bool:
        """Whether a file is an installed package's, whichever link leads to it."""
        real = f"{os.path.realpath(file)}{os.sep}"
        is_around = root.is_relative_to(self.prefix)
        return real.startswith(self._real_folders[is_around:])

    @cached_property
    def _real_folders(self) -> tuple[str, ...]:
        return tuple(f"{os.path.realpath(one)}{os.sep}" for one in (self.prefix, *self.sites))


def _sources_of(package: Path) -> Iterator[Path]:
    yield package.with_suffix(".py")
    for folder, below, names in os.walk(package):
        below[:] = sorted(set(below) - _NO_LIBRARY_CODE, key=lambda name: "model" not in name)
        yield from (Path(folder, name) for name in names if name.endswith(".py"))
