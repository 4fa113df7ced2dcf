"""Hydra's defaults lists, on plain data."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dynamolint.analysis import policy
from dynamolint.analysis.syntax.configs import Configs
from dynamolint.project.config_files import items, strings
from dynamolint.project.data_files import YAML

Package = tuple[str, ...]
Choices = Mapping[str, object]
"""The option of each group, under the group's path from the folder of all configs."""

_HEADER = re.compile(r"(?:\s*+#.*\n)*?\s*+#\s*@package[ \t]+(\S+)")


def merged(old: object, new: object) -> object:
    """Return `new` laid over `old`, section by section."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return old if new == "???" and old is not None else new


def placed(data: object, package: Package) -> object:
    """Return data below a path of keys."""
    for key in reversed(package):
        data = {key: data}
    return data


def header_of(configs: Configs, path: Path) -> str:
    """Return the package that the comments at the top of a file name."""
    header = _HEADER.match(configs.text(path))
    return header[1] if header else ""


def _package(written: str, parent: Package, group: Package) -> Package:
    package = parent
    for part in filter(None, written.split(".")):
        known = {"_global_": (), "_here_": package, "_group_": group}
        package = known.get(part, (*package, part))
    return package


class _Parent(NamedTuple):
    files: tuple[Path, ...]
    """The files whose defaults lists lead here."""
    folder: Path
    package: Package


class Composition:
    """One config as Hydra puts it together. `choices` are those of the command line."""

    def __init__(self, configs: Configs, folder: Path, name: str, choices: Choices) -> None:
        self._configs, self._folder = configs, folder
        self._choices = dict(choices)
        self._compose(name, choices)
        if self._choices != choices:  # an `override` changes entries that come before it
            self._compose(name, choices)

    def _compose(self, name: str, choices: Choices) -> None:
        self.data: Any = {}
        self.groups: dict[str, object] = {}
        """The option that each group in a defaults list has."""
        self._included = 0
        top = _Parent((), self._folder, ())
        self._include(name, "", top, is_primary=True)
        for group in (group for group in choices if group not in self.groups):
            self._choose(group, None, top)

    def _include(self, name: str, package: str, parent: _Parent, is_primary: bool = False) -> None:
        start = self._folder if name.startswith("/") else parent.folder
        stem = os.path.normpath(start / name.lstrip("/"))
        paths = map(Path, [stem] if stem.endswith(YAML) else [stem + suffix for suffix in YAML])
        path = next(filter(self._configs.exists, paths), None) if "\0" not in stem else None
        self._included += 1
        if path in parent.files:
            self._configs.broken[min(parent.files[parent.files.index(path) :])] = (
                "its defaults list includes the file itself"
            )
        elif path is not None and self._included <= policy.CONFIG_INCLUDES:
            group = Path(os.path.relpath(path.parent, self._folder)).parts
            if package or not (header := header_of(self._configs, path)):
                below = () if is_primary else Path(name.lstrip("/")).parent.parts
                own = _package(package or ".".join(below), parent.package, group)
            else:
                own = _package(header.replace("_name_", path.stem), (), group)
            self._add(self._configs.data(path), _Parent((*parent.files, path), path.parent, own))

    def _add(self, data: object, parent: _Parent) -> None:
        if not isinstance(data, dict):
            self.data = merged(self.data, placed(data, parent.package) if data else {})
            return
        defaults = items(data.get("defaults"))
        for entry in defaults if "_self_" in defaults else [*defaults, "_self_"]:
            if entry == "_self_":
                own = {key: value for key, value in data.items() if key != "defaults"}
                self.data = merged(self.data, placed(own, parent.package))
            elif isinstance(entry, str):
                name, _, package = entry.partition("@")
                self._include(name, package, parent)
            elif isinstance(entry, dict):
                for written, option in entry.items():
                    self._choose(str(written), option, parent)

    def _choose(self, written: str, option: object, parent: _Parent) -> None:
        *keywords, entry = written.split() or [""]
        group, at, package = entry.partition("@")
        folder = self._folder / group.lstrip("/") if group[:1] == "/" else parent.folder / group
        key = Path(os.path.relpath(folder, self._folder)).as_posix() + at + package
        if "override" in keywords:
            self._choices.setdefault(key, option)
            return
        self.groups[key] = self._choices.get(key, option)
        for name in strings(self.groups[key]):
            self._include(f"{group}/{name}", package, parent)


def variants(configs: Configs, folder: Path, name: str) -> list[object]:
    """Return the default config, and each that one more choice on the command line gives."""
    files = [path for path in configs.listed(YAML) if folder in path.parents]
    pending: list[Choices] = [{}]
    found: list[object] = []
    seen: set[str] = set()
    for choices in pending:
        composition = Composition(configs, folder, name, choices)
        found.append(composition.data)
        for group, chosen in composition.groups.items():
            if group not in seen and group.partition("/")[0] != "hydra":
                options = _options(configs, folder / group.partition("@")[0], files)
                pending += ({**choices, group: one} for one in options if one != chosen)
            seen.add(group)
        if not choices:  # `+experiment=name` needs no entry in a defaults list
            for path in files:
                group, *below = path.relative_to(folder).with_suffix("").parts
                if below and group not in seen and header_of(configs, path) == "_global_":
                    pending.append({group: "/".join(below)})
        del pending[policy.CONFIG_VARIANTS :]
    return found


def _options(configs: Configs, group: Path, files: list[Path]) -> Iterator[str]:
    """A subfolder is a group of its own, unless its files are experiments."""
    for path in (path for path in files if group in path.parents):
        if path.parent == group or header_of(configs, path) == "_global_":
            yield path.relative_to(group).with_suffix("").as_posix()
