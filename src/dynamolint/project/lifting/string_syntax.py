"""Finding the parts of valid string literals in their text, which Python's tree does not keep."""

import re
from typing import Any, NamedTuple

_OPENING = r"""(?P<prefix>(?:\b[A-Za-z]{1,2})?)(?P<quote>'{3}|"{3}|'|")"""
_NEXT_LITERAL = re.compile(rf"(?:[\s\\]|#.*)*+{_OPENING}")
_SIGN_IN_FIELD = re.compile(rf"{_OPENING}|#.*|[=!<>]=|[][(){{}}=!:]")
_SIGN_IN_TEXT = re.compile(r"""\\N\{[^}]*\}|\\[^{}]|[{}'"]""")
_SIGN_IN_RAW_TEXT = re.compile(r"""\\[^{}]|[{}'"]""")
_END_OF_FIELD = re.compile(r"(?P<equal>=(?:\s|#.*)*+)?(?:!(?P<conversion>\w)(?:\s|#.*)*+)?")
_REST_OF_PLAIN = {
    quote: re.compile(rf"(?:[^\\{quote[0]}]++|\\.|(?!{quote}).)*+{quote}", re.DOTALL)
    for quote in ("'", '"', "'''", '"""')
}


class Field(NamedTuple):
    """A pair of braces in an f-string. `start` and `end` are those of its expression."""

    start: int
    end: int
    equal: str | None
    conversion: str | None
    specification: "list[str | Field] | None"


class Literal(NamedTuple):
    """One of several adjacent strings. Only an f-string has `parts`."""

    start: int
    end: int
    prefix: str
    quote: str
    parts: list[str | Field] | None


def literals_in(text: str) -> list[Literal]:
    """Split the text of one string expression."""
    found: list[Literal] = []
    while opening := _NEXT_LITERAL.match(text, found[-1].end if found else 0):
        found.append(_literal(text, opening))
    return found


def _literal(text: str, opening: re.Match[str]) -> Literal:
    prefix, quote, start = opening["prefix"], opening["quote"], opening.start("prefix")
    if prefix.lower() not in ("f", "fr", "rf"):
        rest: Any = _REST_OF_PLAIN[quote].match(text, opening.end())
        return Literal(start, rest.end(), prefix, quote, None)
    signs = _SIGN_IN_RAW_TEXT if "r" in prefix.lower() else _SIGN_IN_TEXT
    parts, end = _parts(text, opening.end(), quote, signs)
    return Literal(start, end + len(quote), prefix, quote, parts)


def _parts(
    text: str, start: int, closing: str, signs: re.Pattern[str]
) -> tuple[list[str | Field], int]:
    """Read text and fields up to the closing quote, or the brace that ends a specification."""
    parts: list[str | Field] = []
    at = start
    while (sign := signs.search(text, at)) and not text.startswith(closing, sign.start()):
        at = sign.end()
        if closing != "}" and text.startswith(("{{", "}}"), sign.start()):
            at += 1
        elif sign[0] == "{":
            field, at = _field(text, at, signs)
            parts += [text[start : sign.start()], field]
            start = at
    end = sign.start() if sign else len(text)
    return [part for part in (*parts, text[start:end]) if part], end


def _field(text: str, start: int, signs: re.Pattern[str]) -> tuple[Field, int]:
    end = _end_of_expression(text, start)
    ending: Any = _END_OF_FIELD.match(text, end)
    specification, at = None, ending.end()
    if text.startswith(":", at):
        specification, at = _parts(text, at + 1, "}", signs)
    return Field(start, end, ending["equal"], ending["conversion"], specification), at + 1


def _end_of_expression(text: str, at: int) -> int:
    depth = 0
    while sign := _SIGN_IN_FIELD.search(text, at):
        if depth == 0 and sign[0] in ("}", "=", "!", ":"):
            return sign.start()
        depth += (sign[0] in ("(", "[", "{")) - (sign[0] in (")", "]", "}"))
        at = _literal(text, sign).end if sign["quote"] else sign.end()
    return len(text)
