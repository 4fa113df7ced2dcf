"""Which files an import statement names, and whether it may fail."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import libcst as cst

from dynamolint.analysis.syntax.import_statements import (
    imported_aliases,
    is_import,
    optional_imports,
)
from dynamolint.analysis.syntax.search_path import MAY_EDIT_PATH, AddedFolders
from dynamolint.analysis.syntax.sources import Source, Sources
from dynamolint.project.imports import ALWAYS_INSTALLED
from dynamolint.project.trees import dotted_name


def absolute(
    sources: Sources, importer: Source, name: str, running: Iterable[Source] = ()
) -> list[Path]:
    """Return the modules that a dotted name may mean, the likeliest first.

    `sys.path` belongs to the process, so what the other `running` files add to it counts too.
    The first of them is where the program began.
    """
    found = _by_own_path(sources, importer, name)
    is_settled = found and found[0].suffix == ".py"
    # What another file puts on `sys.path` is meant before an installed package of the same name.
    if is_settled and not (sources.project.environment and sources.is_library(found[0])):
        return found
    if not sources.imports.has_module_named(name) or (is_settled and importer.is_foreign):
        return found
    running = list(running)
    editors = [path for one in (importer, *running[:1]) for path in run_on_import(sources, one)]
    editors += [one.path for one in running]
    added = [sources.added_folders(path) for path in dict.fromkeys(editors)]
    folders = tuple(folder for one in added for folder in (*one.first, *one.last))
    return sources.absolute(
        name, importer.path, may_be_script=_may_be_script(importer), added=AddedFolders((), folders)
    )


def _may_be_script(source: Source) -> bool:
    return not source.syntax.top_level.has_relative_import


def _by_own_path(sources: Sources, importer: Source, name: str) -> list[Path]:
    added = sources.added_folders(importer.path)
    return sources.absolute(
        name, importer.path, may_be_script=_may_be_script(importer), added=added
    )


def run_on_import(sources: Sources, source: Source) -> list[Path]:
    """Return a file, the packages that it is in, and the modules that its top level imports."""
    sources.read.add(source.path)

    def find() -> list[Path]:
        paths = [source.path, *sources.imports.packages_above(source.path)]
        for statement in source.syntax.top_level.imports:
            paths += imported_files(sources, source, statement.node)
        return list(dict.fromkeys(paths))

    return sources.imports.remembered(("imported", source.path), find)


def origins(
    sources: Sources, importer: Source, node: cst.ImportFrom, running: Iterable[Source] = ()
) -> list[Path]:
    """Return the modules that `from ... import` may take its names from, the likeliest first."""
    name = dotted_name(node.module) or ""
    if not node.relative:
        return absolute(sources, importer, name, running)
    path = sources.imports.relative(name, len(node.relative), importer.path)
    return [path] if path else []


def _module_names(node: Any) -> list[str]:
    """Return the modules that an import statement names, a relative one with its dots."""
    if hasattr(node, "module"):
        return ["." * len(node.relative) + (dotted_name(node.module) or "")]
    return [dotted_name(alias.name) or "" for alias in node.names]


def _likeliest(sources: Sources, importer: Source, name: str) -> Path | None:
    if level := len(name) - len(name.lstrip(".")):
        return sources.imports.relative(name[level:], level, importer.path)
    return next(iter(_by_own_path(sources, importer, name)), None)


def imported_files(sources: Sources, importer: Source, node: Any) -> Iterator[Path]:
    """Yield the files that an import statement names, as modules or as members of a package."""
    for name in _module_names(node):
        if path := _likeliest(sources, importer, name):
            members = imported_aliases(node) if hasattr(node, "module") else ()
            below = (sources.imports.submodule(path, dotted_name(m.name) or "") for m in members)
            yield from (file for file in (path, *below) if file and file.suffix == ".py")


def may_fall_back(sources: Sources, importer: Source, node: cst.Try | cst.TryStar) -> bool:
    """Whether an import in this `try` needs a package that may not be installed."""
    attempted = optional_imports(node)
    if not attempted:
        return False
    if any(not is_import(one) or _lacks_member(sources, importer, one) for one in attempted):
        return True
    installed = ALWAYS_INSTALLED | {
        name.partition(".")[0]
        for needed in _required_imports(importer)
        for name in _module_names(needed)
        if not name.startswith(".")
    }

    def is_missing(source: Source, statement: cst.CSTNode) -> bool:
        return any(
            name.partition(".")[0] not in installed and not _likeliest(sources, source, name)
            for name in _module_names(statement)
        )

    files = (path for one in attempted for path in imported_files(sources, importer, one))
    # A file of the project that wraps an optional package fails along with it.
    return any(is_missing(importer, one) for one in attempted) or any(
        is_missing(source, needed)
        for source in map(sources.parsed, files)
        if source is not None and not source.is_foreign
        for needed in _required_imports(source)
    )


def is_importable(sources: Sources, importer: Source, name: str) -> bool | None:
    """Whether a module is there, or None if the project's environment, if any, does not show it."""
    environment, top = sources.project.environment, name.partition(".")[0]
    if environment is None or not top:
        return None
    if top in ALWAYS_INSTALLED:  # its parts depend on the release or on the platform
        return (name == top and top not in sys.stdlib_module_names) or None
    if _likeliest(sources, importer, name):
        return True
    found = sources.imports.is_in_environment(name)
    return None if found is False and _may_be_elsewhere(sources, importer, top) else found


def _may_be_elsewhere(sources: Sources, importer: Source, top: str) -> bool:
    """Whether a package that is not installed may be the project's, or on a longer `sys.path`."""
    if sources.imports.has_module_named(top) or _likeliest(sources, importer, top):
        return True
    if importer.is_foreign:
        return sources.added_folders(importer.path) != AddedFolders()
    homes = (importer.path.parent, sources.project.root)
    is_built = any(sources.imports.holds_module(home, top) for home in homes)  # as an extension
    return is_built or MAY_EDIT_PATH.search(importer.text) is not None


def _needs(sources: Sources, importer: Source, node: Any) -> Iterator[tuple[Source, str]]:
    """Yield the modules that an import names, and those which the files that it runs require."""
    yield from ((importer, name) for name in _module_names(node))
    own = filter(sources.is_own, imported_files(sources, importer, node))
    for source in map(sources.parsed, own):
        if source is not None:
            required = _required_imports(source)
            yield from ((source, name) for one in required for name in _module_names(one))


def is_sure_to_fail(sources: Sources, importer: Source, node: Any) -> bool:
    """Whether an import statement needs a package that the environment lacks."""
    return sources.project.environment is not None and any(
        is_importable(sources, *needed) is False for needed in _needs(sources, importer, node)
    )


def may_fail(sources: Sources, importer: Source, imports: Iterable[Any]) -> bool:
    """Whether one of these import statements needs something that the environment does not show."""

    def is_there(source: Source, name: str) -> bool:
        is_given = name.partition(".")[0] in ALWAYS_INSTALLED
        return is_given or bool(
            _likeliest(sources, source, name) or is_importable(sources, source, name)
        )

    return any(
        not all(is_there(*needed) for needed in _needs(sources, importer, node))
        or _lacks_member(sources, importer, node)
        or _lacks_unread_member(sources, importer, node)
        for node in imports
    )


def _lacks_unread_member(sources: Sources, importer: Source, node: Any) -> bool:
    """The same for a package that is not followed, whose text is only searched for the name."""
    name = _module_names(node)[0]
    is_known = name.partition(".")[0] in ALWAYS_INSTALLED or _likeliest(sources, importer, name)
    if is_known or not hasattr(node, "module"):
        return False
    path = sources.imports.installed(name)
    words = set(re.findall(r"\w+", sources.text(path))) if path and path.suffix == ".py" else ()
    members = (dotted_name(alias.name) or "" for alias in imported_aliases(node))
    return any(
        one not in words and not is_importable(sources, importer, f"{name}.{one}")
        for one in members
    )


def _lacks_member(sources: Sources, importer: Source, node: Any) -> bool:
    """Whether a name is taken from a module that shows none, as with an extension to be built."""
    path = _likeliest(sources, importer, _module_names(node)[0])
    if path is None or not hasattr(node, "module"):
        return False
    source = sources.parsed(path) if path.suffix == ".py" else None
    bound = source.syntax.top_level.binders if source else {}
    names = (dotted_name(alias.name) or "" for alias in imported_aliases(node))
    return "__getattr__" not in bound and any(
        name not in bound
        and not sources.imports.submodule(path, name)
        and name not in sources.starred(path)
        for name in names
    )


def _required_imports(source: Source) -> list[cst.CSTNode]:
    return [one.node for one in source.syntax.top_level.imports if not one.guards]
