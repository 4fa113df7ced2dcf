"""pyproject.toml: the standard's tables, and those of setuptools, uv, PDM and Poetry."""

from collections.abc import Iterator
from pathlib import Path

from dynamolint.project.config_files import dig, entries, items, strings
from dynamolint.project.declarations.model import (
    Declaration,
    RequirementList,
    Role,
    role_of_extra,
    role_of_group,
)
from dynamolint.project.declarations.pip_files import PipFiles
from dynamolint.project.declarations.spellings import from_pip
from dynamolint.project.declarations.tables import poetry_lists, source_of, torch_entries


def pyproject_lists(path: Path, table: object, files: PipFiles) -> Iterator[RequirementList]:
    for role, texts in _lists(path, table):
        if strings(texts):
            yield RequirementList.of(role, (from_pip(path, text) for text in strings(texts)))
    dynamic = dig(table, "tool", "setuptools", "dynamic")
    if names := strings(dig(dynamic, "dependencies", "file")):
        yield files.read_named(Role.MAIN, path, names)
    for name, extra in entries(dynamic, "optional-dependencies"):
        yield files.read_named(role_of_extra(name), path, strings(dig(extra, "file")))
    yield from _uv_sources(path, dig(table, "tool", "uv", "sources"))
    yield from poetry_lists(path, dig(table, "tool", "poetry"))


def _lists(path: Path, table: object) -> Iterator[tuple[Role, object]]:
    uv = dig(table, "tool", "uv")
    overrides = strings(dig(uv, "override-dependencies"))
    if any((found := from_pip(path, text)) and not found.marker for text in overrides):
        yield Role.MAIN, overrides
    else:
        yield Role.MAIN, dig(table, "project", "dependencies")
        yield Role.VARIANT, overrides
    yield Role.MAIN, dig(uv, "constraint-dependencies")
    yield Role.DEVELOPMENT, dig(uv, "dev-dependencies")
    for name, texts in entries(table, "project", "optional-dependencies"):
        yield role_of_extra(name), texts
    installed = strings(dig(uv, "default-groups"))
    for name, texts in entries(table, "dependency-groups"):
        yield role_of_group(name, is_installed=name in installed or "all" in installed), texts
    for name, texts in entries(table, "tool", "pdm", "dev-dependencies"):
        yield role_of_group(name, is_installed=True), texts


def _uv_sources(path: Path, sources: object) -> Iterator[RequirementList]:
    for options in torch_entries(sources):
        for source in items(options):
            if found := source_of(source):
                address, ranges = found
                marker = str(dig(source, "marker") or "")
                role = Role.EXTRA if dig(source, "extra") or dig(source, "group") else Role.MAIN
                yield RequirementList(role, (Declaration(path, address, ranges, marker),))
