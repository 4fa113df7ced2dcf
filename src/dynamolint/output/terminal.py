"""Text for a terminal: colour where it is wanted, and never a raw control character."""

import os
import re
from typing import TextIO

_CODES = {"bold": "1", "dim": "2", "error": "1;31", "warning": "1;33", "note": "1;36", "good": "32"}
# C0 and C1 controls, line separators, the marks that reverse text, and stray surrogates.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each control character by one visible character, so that columns stay right."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text.replace("\f", " "))


class Painter:
    def __init__(self, *, is_coloured: bool) -> None:
        self._is_coloured = is_coloured

    @classmethod
    def for_stream(cls, stream: TextIO) -> "Painter":
        is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        is_wanted = is_terminal or bool(os.environ.get("FORCE_COLOR"))
        return cls(is_coloured=is_wanted and not os.environ.get("NO_COLOR"))

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self._is_coloured and style else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
