"""conda's environment files, and pixi's manifest."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dynamolint.project.config_files import (
    dig,
    entries,
    items,
    parse_yaml,
    read_config_text,
    strings,
)
from dynamolint.project.declarations.model import Declaration, RequirementList, Role, role_of_group
from dynamolint.project.declarations.pip_files import PipFiles
from dynamolint.project.declarations.spellings import from_conda
from dynamolint.project.declarations.tables import from_entry, torch_entries

# conda-lock's selector is a comment, which YAML would drop. This makes it micromamba's.
_SELECTOR_COMMENT = re.compile(r"^( *- +)([^#\n]*torch[^#\n]*?) +# *\[([\w ]+)\] *$", re.MULTILINE)
_MARKERS = {
    "linux": "sys_platform == 'linux'",
    "linux64": "sys_platform == 'linux' and platform_machine == 'x86_64'",
    "osx": "sys_platform == 'darwin'",
    "win": "sys_platform == 'win32'",
    "unix": "sys_platform != 'win32'",
}


def environment_lists(path: Path, role: Role, files: PipFiles) -> Iterator[RequirementList]:
    text = read_config_text(path)
    if not re.search(r"""dependencies["']?\s*:""", text):
        return
    found: list[Declaration | None] = []
    if re.search(r"torch|\s[\"']?--?[rc]", text, re.IGNORECASE):
        table = parse_yaml(_SELECTOR_COMMENT.sub(r"\1sel(\3): \2", text), path)
        for entry in items(dig(table, "dependencies")):
            found += _in_entry(path, entry, "", role, files)
    yield RequirementList.of(role, found)


def _in_entry(
    path: Path, entry: object, section: str, role: Role, files: PipFiles
) -> Iterator[Declaration | None]:
    if isinstance(entry, str) and section == "pip":
        yield from files.read_lines(role, path, [entry]).declarations
    elif isinstance(entry, str):
        yield from_conda(path, entry)
    for key, value in entries(entry):
        selector = re.fullmatch(r"sel\((.*)\)", key)
        for inner in items(value):
            for found in _in_entry(path, inner, section if selector else key, role, files):
                yield _on_platform(found, selector[1]) if found and selector else found


def _on_platform(found: Declaration, platform: str) -> Declaration:
    marker = _MARKERS.get(platform.replace("-", ""))
    return replace(found, marker=marker) if marker else replace(found, is_conditional=True)


def pixi_lists(path: Path, manifest: object) -> Iterator[RequirementList]:
    features = [(Role.MAIN, manifest)]
    for name, feature in entries(manifest, "feature"):
        features.append((role_of_group(name, is_installed=False), feature))
    for role, feature in features:
        general = RequirementList.of(role, _in_pixi_table(path, feature))
        if dig(feature, "dependencies") or dig(feature, "pypi-dependencies"):
            yield general
        by_platform = {
            platform: RequirementList.of(Role.VARIANT, _in_pixi_table(path, table))
            for platform, table in entries(feature, "target")
        }
        if not general.declarations:
            lists = by_platform.items()
            marked = [
                _on_platform(found, key) for key, each in lists for found in each.declarations
            ]
            yield from [RequirementList.of(role, marked)] if marked else []
        elif role is not Role.TOOLING:
            # A platform's table replaces the general one, so the two are not intersected.
            yield from by_platform.values()


def _in_pixi_table(path: Path, table: object) -> Iterator[Declaration]:
    for name, entry in entries(table, "dependencies"):
        versions = strings(dig(entry, "version") if isinstance(entry, dict) else entry)
        if found := from_conda(path, " ".join([name, *versions])):
            yield found
    for entry in torch_entries(dig(table, "pypi-dependencies")):
        yield from_entry(path, entry)
