"""Poetry's and Pipenv's tables, in which a package is a key and its version is the value."""

from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import Specifier

from dynamolint.project.config_files import dig, entries, items, read_toml
from dynamolint.project.declarations.model import Declaration, RequirementList, Role, role_of_group
from dynamolint.project.declarations.spellings import (
    Ranges,
    names_torch,
    ranges_of_archive,
    ranges_of_poetry,
)

_PIPENV_MARKERS = ("sys_platform", "platform_system", "platform_machine", "os_name")


def torch_entries(table: object) -> list[object]:
    return [value for name, value in entries(table) if names_torch(name)]


def source_of(entry: object) -> tuple[str, Ranges] | None:
    """Return a direct reference as a requirement, and the release that its address names."""
    for key in ("url", "file", "path", "git"):
        if address := dig(entry, key):
            return f"torch @ {address}", ranges_of_archive(str(address))
    return None


def from_entry(path: Path, entry: object) -> Declaration:
    """Read a version, or a table with a version or an address, and its conditions."""
    version = entry.get("version", "*") if isinstance(entry, dict) else entry
    # TOML reads an unquoted 2.10 as 2.1.
    ranges = ranges_of_poetry(version) if isinstance(version, str) else None
    text, ranges = source_of(entry) or (f"torch = {version}", ranges)
    return Declaration(path, text, ranges, " and ".join(f"({test})" for test in _tests(entry)))


def _tests(entry: object) -> Iterator[str]:
    for key, value in entries(entry):
        if key == "markers":
            yield str(value)
        elif key == "platform":
            yield f"sys_platform == '{value}'"
        elif key in _PIPENV_MARKERS:
            yield f"{key} {value}"
        elif key == "python":
            options = [
                " and ".join(map(_python_test, r)) for r in ranges_of_poetry(str(value)) or ()
            ]
            if options and all(options):
                yield " or ".join(options)


def _python_test(bound: Specifier) -> str:
    """To Poetry, the Python `3.11` is every 3.11."""
    variable = "python_full_version" if bound.version.count(".") > 1 else "python_version"
    return f"{variable} {bound.operator} '{bound.version}'"


def poetry_lists(path: Path, poetry: object) -> Iterator[RequirementList]:
    yield from _lists(path, Role.MAIN, dig(poetry, "dependencies"))
    yield from _lists(path, Role.DEVELOPMENT, dig(poetry, "dev-dependencies"))
    for name, group in entries(poetry, "group"):
        role = role_of_group(name, is_installed=True)
        role = max(role, Role.EXTRA) if dig(group, "optional") else role
        yield from _lists(path, role, dig(group, "dependencies"))


def pipfile_lists(path: Path) -> Iterator[RequirementList]:
    for name, table in entries(read_toml(path)):
        role = Role.MAIN if name == "packages" else role_of_group(name, is_installed=False)
        yield from _lists(path, role, table)


def _lists(path: Path, role: Role, table: object) -> Iterator[RequirementList]:
    options = [option for entry in torch_entries(table) for option in items(entry)]
    required = [option for option in options if not dig(option, "optional")]
    if any(name != "python" for name, _ in entries(table)):
        yield RequirementList.of(role, (from_entry(path, option) for option in required))
    for option in options:
        if option not in required:
            yield RequirementList(max(role, Role.EXTRA), (from_entry(path, option),))
