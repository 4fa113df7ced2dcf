"""A log file as lines of plain text, a block at a time, whatever its size."""

import contextlib
import gzip
import json
import re
import sys
import zlib
from collections.abc import Iterator
from typing import TextIO

from dynamolint.project.errors import UsageError

_BLOCK = 1 << 18
_LONGEST_LINE = 1 << 14  # far beyond any path or line of source
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_RAY_REPEATS = re.compile(r" \[repeated \d+x across cluster\].*")
_JSON_KEYS = ("log", "message", "textPayload")  # Docker, CloudWatch, Google Cloud


def _open(name: str) -> TextIO:
    if name.endswith(".gz"):
        return gzip.open(name, "rt", encoding="utf-8-sig", errors="replace")
    file = sys.stdin.fileno() if name == "-" else name
    return open(file, encoding="utf-8-sig", errors="replace", closefd=name != "-")


def blocks(name: str) -> Iterator[str]:
    """Yield runs of lines. Only the last can lack its newline, where the log was cut off."""
    try:
        with _open(name) as file:
            rest = ""
            while text := file.read(_BLOCK):
                whole, newline, rest = (rest + text).rpartition("\n")
                if len(rest) > _LONGEST_LINE:
                    # Keep both ends: a record can follow a progress bar that never ends its line.
                    rest = rest[: _LONGEST_LINE // 2] + rest[-_LONGEST_LINE // 2 :]
                yield whole + newline
            yield rest
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot read the log `{name}`: {cause}") from None


def plain(line: str) -> str:
    """Undo what terminals and log collectors have added, except for their prefixes."""
    if line.startswith('{"'):
        with contextlib.suppress(ValueError, RecursionError):
            fields = json.loads(line)
            texts = (fields[key] for key in _JSON_KEYS if isinstance(fields.get(key), str))
            line = next(texts, line).rstrip("\r\n").rpartition("\r")[2]
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    if " across cluster]" in line:
        line = _RAY_REPEATS.sub("", line)
    return line
