"""Patterns in the syntax of .gitignore, matched as git matches them."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dynamolint.project.errors import UsageError

# pathspec lets a pattern match all that lies below a match, and so loses git's order of precedence.
# With this last part on both the pattern and the path, it matches only the path itself.
_END = "/\0"

_TRAILING_SPACES = re.compile(r"(\\.)| +$")
_ANY_DEPTH = re.compile(r"(?<![^/])\*{3,}(?![^/])")
_CLASS = re.compile(r"\[:(\w+):\](?=[^/]*\])")
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t\n\r",
    "upper": "A-Z",
    "xdigit": "a-fA-F0-9",
}


class Pattern(NamedTuple):
    regex: re.Pattern[str]
    is_negated: bool
    is_anchored: bool
    """It is matched with the whole path, and not with the name alone."""
    needs_folder: bool


@lru_cache(maxsize=4096)
def parse_pattern(line: str, *, ignores_case: bool = False) -> Pattern | None:
    """Return None for a line that matches nothing. A malformed one raises ValueError."""
    text = _TRAILING_SPACES.sub(r"\1", line)
    glob = text.removeprefix("!").removesuffix("/")
    if not glob or text.startswith("#") or "//" in f"{glob}/":
        return None
    from pathspec import GitIgnoreSpec

    is_anchored = "/" in glob
    glob = _CLASS.sub(lambda name: _CLASSES.get(name[1], name[0]), _ANY_DEPTH.sub("**", glob))
    glob = "/" + glob.removeprefix("/")
    glob += "/*" * glob.endswith("/**")
    try:
        (translated,) = GitIgnoreSpec.from_lines([_as_bytes(glob) + _END]).patterns
    except (ValueError, re.error):
        raise ValueError(f"`{line}` is malformed") from None
    regex: re.Pattern[str] | None = getattr(translated, "regex", None)
    if regex is None:
        return None
    if ignores_case:
        regex = re.compile(regex.pattern, re.IGNORECASE | re.ASCII)
    return Pattern(regex, text.startswith("!"), is_anchored, text.endswith("/"))


def verdict(patterns: list[Pattern], path: str, is_folder: bool) -> bool | None:
    """Say whether the last pattern that matches a relative path excludes it, whatever is above."""
    whole = _as_bytes(path) + _END
    name = whole[whole.rfind("/", 0, -len(_END)) + 1 :]
    for regex, is_negated, is_anchored, needs_folder in reversed(patterns):
        if (is_folder or not needs_folder) and regex.match(whole if is_anchored else name):
            return not is_negated
    return None


def _as_bytes(text: str) -> str:
    """To git, `?` is one byte, and not one character."""
    return os.fsencode(text).decode("latin-1")


class Patterns:
    """The patterns of a setting, which start at the project's root."""

    def __init__(self, root: Path, lines: Iterable[str]) -> None:
        self._root = root
        try:
            parsed = [parse_pattern(re.sub(r"^(!?)\./", r"\1", line)) for line in lines]
        except ValueError as error:
            raise UsageError(f"bad path pattern in the settings: {error}") from None
        self._patterns = [pattern for pattern in parsed if pattern]
        self._folders = {root: False}

    def match(self, path: Path, *, is_folder: bool = False) -> bool:
        """As in git, nothing below an excluded folder can be taken back."""
        if not self._patterns or path == self._root or not path.is_relative_to(self._root):
            return False
        if path.parent not in self._folders:
            self._folders[path.parent] = self.match(path.parent, is_folder=True)
        relative = path.relative_to(self._root).as_posix()
        return self._folders[path.parent] or bool(verdict(self._patterns, relative, is_folder))
