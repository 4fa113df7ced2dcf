"""The settings in pyproject.toml or setup.cfg."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dynamolint.project.config_files import dig, read_ini, read_toml
from dynamolint.project.errors import UsageError, unknown_choice

SCOPES = ("auto", "compiled", "modules")
FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab")
FAIL_LEVELS = ("error", "warning", "note", "never")

_ENTRY_OPTIONS: dict[str, type] = {"fullgraph": bool, "dynamic": bool, "backend": str, "mode": str}


@dataclass(frozen=True)
class DeclaredEntry:
    """A function or class that is compiled where the analysis cannot see it."""

    name: str
    options: tuple[tuple[str, bool | str], ...] = ()


@dataclass(frozen=True)
class Settings:
    torch_version: str | None = None
    scope: str = "auto"
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    format: str = "full"
    output: str | None = None
    fail_on: str = "warning"
    fail_on_unchecked: bool = False
    baseline: str | None = None
    jobs: int | None = None
    exclude: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    entry_points: tuple[DeclaredEntry, ...] = ()
    compile_functions: tuple[str, ...] = ()
    search_paths: tuple[str, ...] = ()
    environment: str | None = None

    def updated(self, table: Mapping[str, object]) -> "Settings":
        """Return these settings with those of `table` checked and laid over them."""
        changes: dict[str, Any] = {}
        for written, value in table.items():
            key = written.replace("_", "-")
            if key not in _PARSERS:
                raise unknown_choice("setting", written, _PARSERS)
            if value is not None:
                changes[key.replace("-", "_")] = _PARSERS[key](key, value)
        return replace(self, **changes)


def read_settings(root: Path) -> Settings:
    path = root / "pyproject.toml"
    table = dig(read_toml(path), "tool", "dynamolint")
    if table is None:
        path = root / "setup.cfg"
        table = read_ini(path).get("dynamolint", {})
    if not isinstance(table, dict):
        raise UsageError(f"{path}: `tool.dynamolint` must be a table")
    try:
        return Settings().updated(table)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise UsageError(f"`{key}` must be a string in quotes, not {value!r}")
    return value


def _path(key: str, value: object) -> str:
    if not _text(key, value).strip():
        raise UsageError(f"`{key}` must be a path, and is empty")
    return str(value)


def _one_of(choices: Sequence[str]) -> Callable[[str, object], str]:
    def parse(key: str, value: object) -> str:
        if value not in choices:
            raise unknown_choice(key, str(value), choices)
        return str(value)

    return parse


def _switch(key: str, value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise UsageError(f"`{key}` must be true or false, not {value!r}")
    return str(value).lower() == "true"


def _count(key: str, value: object) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", str(value)):
        raise UsageError(f"`{key}` must be a whole number above 0, not {value!r}")
    return int(str(value))


def _items(key: str, value: object) -> list[object]:
    if isinstance(value, str):
        return [item.strip() for item in re.split(r"[,\n]", value) if item.strip()]
    if not isinstance(value, list | tuple):
        raise UsageError(f"`{key}` must be a list, not {value!r}")
    return list(value)


def _texts(key: str, value: object) -> tuple[str, ...]:
    return tuple(_text(key, item) for item in _items(key, value))


def _words(key: str, value: object) -> tuple[str, ...]:
    return tuple(word for item in _texts(key, value) for word in item.replace(",", " ").split())


def _per_file_ignores(key: str, value: object) -> dict[str, tuple[str, ...]]:
    if isinstance(value, str):
        lines = [line.rpartition(":") for line in value.splitlines() if line.strip()]
        value = {pattern.strip(): rules for pattern, _, rules in lines}
    if not isinstance(value, dict) or "" in value:
        raise UsageError(f"`{key}` must map each path pattern to rules")
    return {pattern: _words(key, rules) for pattern, rules in value.items()}


def _entry_points(key: str, value: object) -> tuple[DeclaredEntry, ...]:
    return tuple(_entry_point(key, item) for item in _items(key, value))


def _entry_point(key: str, item: object) -> DeclaredEntry:
    if isinstance(item, str) and item.strip():
        dotted, *written = item.split()
        pairs = [option.partition("=") for option in written]
        truth = {"true": True, "false": False}
        item = {"name": dotted, **{name: truth.get(text.lower(), text) for name, _, text in pairs}}
    if not isinstance(item, dict) or "name" not in item:
        raise UsageError(f"each of `{key}` must be a dotted name, or a table with a `name`")
    options = {option: given for option, given in item.items() if option != "name"}
    for option, given in options.items():
        if option not in _ENTRY_OPTIONS:
            raise unknown_choice("option of an entry point", option, _ENTRY_OPTIONS)
        if not isinstance(given, _ENTRY_OPTIONS[option]):
            expected = "true or false" if _ENTRY_OPTIONS[option] is bool else "a string"
            raise UsageError(f"`{option}` of an entry point must be {expected}, not {given!r}")
    return DeclaredEntry(_text(key, item["name"]), tuple(sorted(options.items())))


_PARSERS: dict[str, Callable[[str, object], object]] = {
    "torch-version": _text,
    "scope": _one_of(SCOPES),
    "select": _words,
    "ignore": _words,
    "format": _one_of(FORMATS),
    "output": _text,
    "fail-on": _one_of(FAIL_LEVELS),
    "fail-on-unchecked": _switch,
    "baseline": _text,
    "jobs": _count,
    "exclude": _texts,
    "per-file-ignores": _per_file_ignores,
    "entry-points": _entry_points,
    "compile-functions": _words,
    "search-paths": _texts,
    "environment": _path,
}
