"""Reading TOML, INI and YAML files, with errors that name the file."""

import configparser
import tomllib
from pathlib import Path
from typing import Any

from dynamolint.project.errors import UsageError


def read_config_text(path: Path) -> str:
    """Return the text, or nothing if there is no such file. PowerShell's `>` writes UTF-16."""
    if not path.is_file():
        return ""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_config_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"cannot parse {path}: {error}") from None


def parse_yaml(text: str, path: Path) -> object:
    """Return only strings, lists and dicts: this loader builds no objects and no numbers."""
    import yaml  # a slow import

    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f" (at line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise UsageError(f"cannot parse {path}: {error.problem}{line}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"cannot parse {path}: {str(error).splitlines()[0]}") from None


def read_ini(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, inline_comment_prefixes=("#",)
    )
    try:
        parser.read_string(read_config_text(path), source=path.name)
    except configparser.Error as error:
        raise UsageError(f"cannot parse {path}: {' '.join(error.message.split())}") from None
    return {name: dict(parser[name]) for name in parser.sections()}


def dig(table: object, *keys: str) -> object:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def entries(table: object, *keys: str) -> list[tuple[str, object]]:
    """Return the keys and values of the table at `keys`, or none if there is no table."""
    found = dig(table, *keys)
    return list(found.items()) if isinstance(found, dict) else []


def items(value: object) -> list[object]:
    """Return a list as it is, and a single value as a list of one."""
    return list(value) if isinstance(value, list) else [] if value is None else [value]


def strings(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]
