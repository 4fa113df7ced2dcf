"""The YAML, JSON and TOML files that a program reads its own settings from."""

import json
import tomllib
from pathlib import Path
from typing import Any

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.text import read_bytes

YAML, JSON, TOML = (".yaml", ".yml"), (".json",), (".toml",)
SCRIPTS = (".sh", ".sbatch", ".slurm")
"""These hold command lines, and are only searched."""
SUFFIXES = YAML + JSON + TOML + SCRIPTS

# A file past one of these holds data and not settings, or was made to exhaust a reader.
MAX_BYTES = 1_000_000
MAX_VALUES = 50_000
MAX_DEPTH = 100


def read_data_bytes(path: Path) -> bytes:
    """Return the content of a file that is small enough to hold settings."""
    content = read_bytes(path, MAX_BYTES)
    if len(content) > MAX_BYTES:
        raise UnreadableSourceError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
    return content


def state_of(path: Path) -> str:
    """Return a text that changes whenever the file does."""
    try:
        return read_data_bytes(path).hex()
    except UnreadableSourceError as error:
        return str(error)


def decode_data(content: bytes, errors: str = "strict") -> str:
    """Return the text, without a byte order mark and with plain newlines."""
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    try:
        return content.decode(encoding, errors).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        cause = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding}"
        raise UnreadableSourceError(cause) from None


def parse_data(text: str, suffix: str) -> object:
    """Return plain dicts, lists and scalars. No tag builds an object."""
    try:
        data = {".json": json.loads, ".toml": tomllib.loads}.get(suffix, _parse_yaml)(text)
    except (ValueError, RecursionError) as error:
        raise UnreadableSourceError(str(error)) from None
    level, count, depth = [data], 0, 0
    while level:
        count, depth = count + len(level), depth + 1
        _check_size(count, depth)
        held = ([*one.values()] if isinstance(one, dict) else one for one in level)
        level = [part for one in held if isinstance(one, list) for part in one]
    return data


def _check_size(values: int, depth: int) -> None:
    if values > MAX_VALUES:
        raise UnreadableSourceError(f"it expands to more than the limit of {MAX_VALUES:,} values")
    if depth > MAX_DEPTH:
        raise UnreadableSourceError(f"it nests deeper than the limit of {MAX_DEPTH} levels")


def _parse_yaml(text: str) -> Any:
    import yaml  # a slow import

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    # The loader recurses and copies what `<<` merges, so the size is taken from the events first.
    count, sizes, begun = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    try:
        for event in yaml.parse(text, loader):
            if isinstance(event, yaml.CollectionStartEvent):
                begun.append((event.anchor, count))
                sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = begun.pop()
                sizes[anchor] = count - before
            count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            _check_size(count, len(begun))
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = f" (at line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise UnreadableSourceError(f"{error.problem}{line}") from None
    except yaml.YAMLError as error:
        raise UnreadableSourceError(str(error).splitlines()[0]) from None
    except (AttributeError, LookupError, OverflowError):  # as PyYAML does for `!!bool maybe`
        raise UnreadableSourceError("a value does not fit its tag") from None
