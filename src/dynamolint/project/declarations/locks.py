"""The versions of torch in lock files."""

import glob
import json
import re
from collections.abc import Iterator
from pathlib import Path

from dynamolint.project.config_files import (
    dig,
    entries,
    items,
    parse_toml,
    parse_yaml,
    read_config_text,
    read_toml,
    strings,
)
from dynamolint.project.declarations.model import Declaration, Locked, Role, role_of_file
from dynamolint.project.declarations.spellings import names_torch, ranges_of_archive
from dynamolint.project.declarations.tables import from_entry, torch_entries
from dynamolint.project.errors import UsageError
from dynamolint.project.project import absolute, shown_path

LOCK_NAME = re.compile(r"(uv|poetry|pdm|pixi|Pipfile)\.lock|pylock\.([^.]+\.)?toml")

# The files of all packages are nine tenths of a lock, and parsing them would slow every run.
_FILE_LINE = re.compile(r"^ +\{ ?(?:url|file) = .*\},$", re.MULTILINE)
_OTHER_PIXI_PACKAGE = re.compile(r"^( +)- (?:conda|pypi): (?!.*torch).*$(?!\n\1 )", re.MULTILINE)


def locked_in(path: Path) -> Iterator[Locked]:
    text = read_config_text(path)
    if "torch" not in text.lower():
        return iter(())
    match path.name:
        case "uv.lock":
            return _in_uv(path, _packages(path, text))
        case "poetry.lock" | "pdm.lock":
            return _in_poetry_or_pdm(path, _packages(path, text))
        case "Pipfile.lock":
            return _in_pipenv(path, text)
        case "pixi.lock":
            return _in_pixi(path, text)
        case _:
            return _in_pylock(path, parse_toml(text, path))


def locked_by_workspace(member: Path) -> Iterator[Locked]:
    """A member of a uv workspace has no lock of its own."""
    for folder in member.parents:
        if not (folder / "uv.lock").is_file():
            continue
        workspace = dig(read_toml(folder / "pyproject.toml"), "tool", "uv", "workspace")
        if member in _matches(folder, workspace, "members") - _matches(
            folder, workspace, "exclude"
        ):
            yield from locked_in(folder / "uv.lock")
        return


def _matches(folder: Path, workspace: object, key: str) -> set[Path]:
    return {
        absolute(folder / name)
        for pattern in strings(dig(workspace, key))
        for name in glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    }


def _packages(path: Path, text: str) -> list[object]:
    return items(parse_toml(_FILE_LINE.sub("", text), path).get("package"))


def _versions(path: Path, packages: list[object]) -> Iterator[tuple[object, Declaration]]:
    for package in packages:
        if names_torch(dig(package, "name")):
            yield package, from_entry(path, dig(package, "version"))


def _in_uv(path: Path, packages: list[object]) -> Iterator[Locked]:
    members = [p for p in packages if dig(p, "source", "editable") or dig(p, "source", "virtual")]
    pending = [edge for member in members for edge in items(dig(member, "dependencies"))]
    reached: set[tuple[str, str]] = set()
    while pending:
        edge = pending.pop()
        name = str(dig(edge, "name"))
        for extra in ("", *strings(dig(edge, "extra"))):
            if (name, extra) not in reached:
                reached.add((name, extra))
                keys = ("optional-dependencies", extra) if extra else ("dependencies",)
                named = (package for package in packages if dig(package, "name") == name)
                pending += [edge for package in named for edge in items(dig(package, *keys))]
    has_choices = any(
        dig(m, "optional-dependencies") or dig(m, "dev-dependencies") for m in members
    )
    is_required = True if ("torch", "") in reached else False if has_choices else None
    return (Locked(found, is_required) for _, found in _versions(path, packages))


def _in_poetry_or_pdm(path: Path, packages: list[object]) -> Iterator[Locked]:
    for package, found in _versions(path, packages):
        groups = strings(dig(package, "groups") or dig(package, "category"))
        is_required = not {"main", "default"}.isdisjoint(groups) if groups else None
        yield Locked(found, False if dig(package, "optional") else is_required)


def _in_pylock(path: Path, lock: object) -> Iterator[Locked]:
    role = role_of_file(path.stem.removeprefix("pylock"))
    defaults = strings(dig(lock, "default-groups"))
    for package, found in _versions(path, items(dig(lock, "packages"))):
        if dig(package, "version") is None:
            files = [*items(dig(package, "wheels")), dig(package, "archive"), dig(package, "sdist")]
            names = [str(dig(file, key)) for file in files for key in ("name", "url", "path")]
            ranges = next(filter(None, map(ranges_of_archive, names)), None)
            found = Declaration(path, "torch", ranges)
        marker = str(dig(package, "marker"))
        choices = re.findall(r"""([\w.-]+)["'] +in +(?:extras|dependency_groups)""", marker)
        if choices and set(choices).isdisjoint(defaults):
            yield Locked(found, False)
        elif role is not Role.TOOLING:
            yield Locked(found, None if role >= Role.DEVELOPMENT else True)


def _in_pipenv(path: Path, text: str) -> Iterator[Locked]:
    try:
        lock = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"cannot parse {shown_path(path)}: {error}") from None
    for category, packages in entries(lock):
        for entry in torch_entries(packages):
            found = from_entry(path, entry)
            yield Locked(Declaration(path, found.text, found.ranges), category == "default")


def _in_pixi(path: Path, text: str) -> Iterator[Locked]:
    environments = _OTHER_PIXI_PACKAGE.sub("", text.partition("\npackages:")[0])
    for name, environment in entries(parse_yaml(environments, path), "environments"):
        if role_of_file(name) is Role.TOOLING:
            continue
        for _, packages in entries(environment, "packages"):
            for package in items(packages):
                address = str(dig(package, "conda") or dig(package, "pypi"))
                if ranges := ranges_of_archive(address):
                    yield Locked(Declaration(path, address, ranges), name == "default")
