"""Reading the schema of an operator, such as `scale(Tensor(a!) x, float by=2.) -> ()`."""

from __future__ import annotations

import re
from typing import NamedTuple

_SCHEMA = re.compile(r"[\w:.\s]*\((?P<parameters>.*)\)\s*->\s*(?P<results>.*?)\s*", re.DOTALL)
_PARAMETER = re.compile(
    r"(?P<type>[^=]*[^=\s])\s+(?P<name>\w+)\s*(?:=\s*(?P<default>.*))?", re.DOTALL
)
_OUTER_COMMA = re.compile(r",(?![^\[(]*[\])])")


class Parameter(NamedTuple):
    """One parameter of an operator."""

    name: str
    is_tensor: bool
    default: str | None
    """As it is written."""
    is_keyword_only: bool = False
    is_written: bool = False


class Schema(NamedTuple):
    """What an operator takes and returns."""

    parameters: tuple[Parameter, ...]
    returns_nothing: bool
    has_views: bool = False
    """It declares that a result shares the memory of an argument."""


def parse_schema(text: str) -> Schema | None:
    """Return what a schema says, or None if it is malformed."""
    match = _SCHEMA.fullmatch(text)
    if match is None:
        return None
    parameters, is_keyword_only = [], False
    for part in filter(None, map(str.strip, _OUTER_COMMA.split(match["parameters"]))):
        if part == "*":
            is_keyword_only = True
            continue
        if (found := _PARAMETER.fullmatch(part)) is None:
            return None
        is_tensor = re.fullmatch(r"Tensor(\(.*\)|!)?", found["type"]) is not None
        name, default, is_written = found["name"], found["default"], "!" in found["type"]
        parameters += [Parameter(name, is_tensor, default, is_keyword_only, is_written)]
    results = match["results"]
    return Schema(tuple(parameters), results == "()", "Tensor(" in results)
