"""The torch releases that a project declares."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet

from dynamolint.project.config_files import dig, read_config_text, read_ini, read_toml
from dynamolint.project.errors import UsageError
from dynamolint.project.releases import (
    OLDEST_BY_DEFAULT,
    Release,
    Target,
    admitted,
    default_target,
)

_TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[ =]*(\S+)")
_WHEEL_VERSION = re.compile(r"/torch-(\d+\.\d+)")

_Declaration = tuple[str, str]
"""The name of a file, and a requirement in it."""


def declared_target(root: Path, newest: Release) -> Target:
    """Return what a lock file says, else a pin, else a range, else the default."""
    for name, versions in _locked_versions(root):
        locked = _torch_specifiers([(name, f"torch=={version}") for version in versions])
        if releases := {release for _, pin in locked for release in admitted(pin, newest)}:
            return Target(tuple(sorted(releases)), name)
    declared = _torch_specifiers([*_in_pyproject(root), *_in_setup_cfg(root), *_in_txt(root)])
    for name, specifiers in sorted(declared, key=lambda found: not _is_pin(found[1])):
        releases = set(admitted(specifiers, newest))
        if not releases:
            return default_target(newest, f"the default, as {name} asks for torch{specifiers}")
        if _is_pin(specifiers):  # markers may pin one release for each platform
            pins = [pin for file, pin in declared if file == name and _is_pin(pin)]
            releases = {release for pin in pins for release in admitted(pin, newest)}
        is_open = all(specifier.operator in (">", ">=", "!=") for specifier in specifiers)
        if not (is_open and min(releases) < OLDEST_BY_DEFAULT):
            return Target(tuple(sorted(releases)), name)
    return default_target(newest)


def _is_pin(specifiers: SpecifierSet) -> bool:
    return any(specifier.operator in ("==", "===") for specifier in specifiers)


def _torch_specifiers(declarations: list[_Declaration]) -> list[tuple[str, SpecifierSet]]:
    found = []
    for name, text in declarations:
        if not text.lower().startswith("torch"):
            continue
        from packaging.requirements import InvalidRequirement, Requirement  # a slow import

        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            continue  # the installer will say so; it tells nothing about the release
        if requirement.name.lower() != "torch":
            continue
        wheel = _WHEEL_VERSION.search(requirement.url or "")
        if specifiers := SpecifierSet(f"=={wheel[1]}.*") if wheel else requirement.specifier:
            found.append((name, specifiers))
    return found


def _locked_versions(root: Path) -> Iterator[tuple[str, list[str]]]:
    for name in _TOML_LOCKS:
        lock = read_toml(root / name)
        packages = _list(lock.get("package")) + _list(lock.get("packages"))
        yield name, [str(dig(p, "version")) for p in packages if dig(p, "name") == "torch"]
    try:
        pipfile = json.loads(read_config_text(root / "Pipfile.lock") or "{}")
    except ValueError as error:
        raise UsageError(f"cannot parse {root / 'Pipfile.lock'}: {error}") from None
    if version := dig(pipfile, "default", "torch", "version"):
        yield "Pipfile.lock", [str(version).lstrip("=")]


def _in_pyproject(root: Path) -> Iterator[_Declaration]:
    table = read_toml(root / "pyproject.toml")
    texts = _list(dig(table, "project", "dependencies"))
    poetry = dig(table, "tool", "poetry", "dependencies", "torch")
    for option in _list(poetry) or [poetry]:
        constraint = dig(option, "version") or option
        if isinstance(constraint, str):
            texts.append("torch" + _from_poetry(constraint))
    for groups in (dig(table, "project", "optional-dependencies"), table.get("dependency-groups")):
        if isinstance(groups, dict):
            texts += [text for group in groups.values() for text in _list(group)]
    return (("pyproject.toml", text.strip()) for text in texts if isinstance(text, str))


def _from_poetry(constraint: str) -> str:
    if constraint.startswith("^"):  # every release with torch.compile has the same major number
        return ">=" + constraint[1:]
    if tilde := re.fullmatch(r"~\s*(\d+\.\d+).*", constraint):
        return f"=={tilde[1]}.*"
    return "==" + constraint if constraint[:1].isdigit() else constraint


def _in_setup_cfg(root: Path) -> Iterator[_Declaration]:
    sections = read_ini(root / "setup.cfg")
    required = sections.get("options", {}).get("install_requires", "")
    for block in (required, *sections.get("options.extras_require", {}).values()):
        yield from (("setup.cfg", line.strip()) for line in block.splitlines())


def _in_txt(root: Path) -> Iterator[_Declaration]:
    pending = sorted(root.glob("requirements*.txt"), key=lambda path: (len(path.name), path.name))
    seen: set[Path] = set()
    while pending:
        path = pending.pop(0)
        if not path.is_file() or path.resolve() in seen:
            continue
        seen.add(path.resolve())
        for line in read_config_text(path).replace("\\\n", " ").splitlines():
            if included := _INCLUDE.match(line.strip()):
                pending.append(path.parent / included[1])
            else:
                yield path.name, re.split(r"\s#|\s--?[a-z]", line.strip())[0].strip()


def _list(value: object) -> list[object]:
    return list(value) if isinstance(value, list) else []
