"""Which units use a global of some file, with each import followed to the file that it names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

from dynamolint.analysis.syntax.indexes import ANY, OWN, Index, Use
from dynamolint.analysis.syntax.outlines import Outline, importers_in
from dynamolint.project.notebook_imports import resolver_for
from dynamolint.project.project import Project

Global = tuple[Path, str]
"""A file and a name at its top level, or `MODULE_BODY`."""

_ANYWHERE = Path(ANY)


class Callers:
    """Text selects the files that may use a name, and their indexes decide."""

    def __init__(
        self,
        project: Project,
        outlines: Mapping[Path, Outline],
        text_of: Callable[[Path], str],
        index_of: Callable[[Path], Index],
    ) -> None:
        self.searched: set[str] = set()
        self._outlines = outlines
        self._text_of, self._index_of = text_of, index_of
        self._resolver = resolver_for(project)
        self.listed = self._resolver.listed
        self._importers = importers_in(outlines)
        self._attributes = cache(lambda path: frozenset(outlines[path].attributes.split()))
        depth = len(project.root.parts) - 1
        self._ways_to = cache(lambda path: [one.removesuffix(".py") for one in path.parts[depth:]])
        self._modules = cache(self._find_modules)
        self._uses_in = cache(self._sort_uses)
        self.of = cache(self._find_users)

    def _find_users(self, used: Global) -> dict[Global, set[str]]:
        """Return the units that use a global, each with the names that it writes for it."""
        users: dict[Global, set[str]] = defaultdict(set)
        names = [used]
        for home, name in names:
            self.searched.add(name)
            for path in self._possible_users(home, name):
                for unit, use in self._uses_in(path).get(name, ()):
                    if spellings := self.spellings(path, use, (home, name)):
                        users[path, unit] |= spellings
                for use in self._index_of(path).imports:
                    is_alias = use.members == name != use.spelling
                    alias = (path, use.spelling)
                    if is_alias and alias not in names and self.spellings(path, use, (home, name)):
                        names.append(alias)
        return {user: users[user] for user in sorted(users)}

    def _possible_users(self, home: Path, name: str) -> set[Path]:
        """Return the files that import a name, or may get it by a star or from a module."""
        importing = {home, *self._importers.get(name, ())}
        starring = set(self._importers.get("*", ()))
        holders = {*importing, *starring, *self._importers.get(home.stem, ())}
        ways = set[str]().union(*map(self._ways_to, holders))
        near = {path for way in ways | {ANY} for path in self._importers.get(way, ())}
        return {
            *importing,
            *(path for path in starring if name in self._text_of(path)),
            *(path for path in near if name in self._attributes(path)),
        }

    def _sort_uses(self, path: Path) -> dict[str, list[tuple[str, Use]]]:
        found = defaultdict(list)
        for name, unit in self._index_of(path).units.items():
            for use in unit.uses:
                for part in use.members.split("."):
                    found[part].append((name, use))
        return found

    def spellings(self, path: Path, use: Use, used: Global) -> set[str]:
        """Return the name that a use in `path` writes for a global, if it leads there."""
        reached: set[Global] = set()
        self._follow(path, use, reached)
        if reached.isdisjoint([used, (_ANYWHERE, used[1])]):
            return set()
        return {used[1], use.spelling} if use.members.split(".")[0] == used[1] else {used[1]}

    def _follow(self, path: Path, use: Use, reached: set[Global]) -> list[Path]:
        """Add the globals that a use passes, and return the modules that it ends at."""
        modules = self._modules(path, use.module)
        for name in filter(None, use.members.split(".")):
            modules = [found for one in modules for found in self._member(one, name, reached)]
        return modules

    def _member(self, module: Path, name: str, reached: set[Global]) -> list[Path]:
        is_new = (module, name) not in reached
        reached.add((module, name))
        if module == _ANYWHERE:
            return [module]
        below = self._resolver.submodule(module, name)
        found = [below] if below else []
        if is_new and module in self._outlines:
            for use in self._sources_of(module, name):
                found += self._follow(module, use, reached)
        return found

    def _sources_of(self, module: Path, name: str) -> Iterator[Use]:
        """Yield where a module may get a name from, other than by defining it."""
        index = self._index_of(module)
        imported = [use for use in index.imports if use.spelling == name]
        yield from imported
        if name in index.bindings and Use(ANY, "", "") in index.bindings[name].uses:
            yield Use(ANY, "", name)
        if not imported and name not in index.units:
            yield from (use._replace(members=name) for use in index.imports if use.spelling == "*")
            if "__getattr__" in index.units:
                yield Use(ANY, name, name)

    def _find_modules(self, importer: Path, module: str) -> list[Path]:
        if module in (OWN, ANY):
            return [importer if module == OWN else _ANYWHERE]
        if level := len(module) - len(module.lstrip(".")):
            found = self._resolver.relative(module[level:], level, importer)
            return [found] if found else []
        imports = self._index_of(importer).imports
        is_script = not any(use.module.startswith(".") for use in imports)
        found = next(self._resolver.absolute(module, importer, may_be_script=is_script), None)
        likeliest = [found] if found else []
        is_sure = found in self._outlines and "sys" not in self._outlines[importer].imported
        if is_sure or not self._resolver.has_module_named(module):
            return likeliest
        # A longer `sys.path` can make it any module of that name.
        return list(dict.fromkeys(likeliest + self._named(module)))

    def _named(self, module: str) -> list[Path]:
        *folders, last = parts = tuple(module.split("."))
        found = []
        for path in self._outlines:
            if path.parts[-len(parts) :] == (*folders, f"{last}.py"):
                found.append(path)
            elif path.parts[-len(parts) - 1 : -1] == parts:
                found.append(path if path.name == "__init__.py" else path.parent)
        return found
