"""Reading TOML and INI files, with errors that name the file."""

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
    try:
        return tomllib.loads(read_config_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"cannot parse {path}: {error}") from None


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
