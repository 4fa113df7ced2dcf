"""The methods of strings, and regular expressions, where all that goes in is known."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.values import NONE, Constant, Series, Value
from dynamolint.analysis.interpreter import exactness
from dynamolint.analysis.models.registry import Call, models

# None of these can make a string much longer than its operands together, but for `replace`.
_PURE = frozenset(
    [
        "capitalize",
        "casefold",
        "count",
        "endswith",
        "find",
        "index",
        "isalpha",
        "isdigit",
        "islower",
        "isnumeric",
        "isupper",
        "join",
        "lower",
        "lstrip",
        "partition",
        "removeprefix",
        "removesuffix",
        "replace",
        "rfind",
        "rpartition",
        "rsplit",
        "rstrip",
        "split",
        "startswith",
        "strip",
        "title",
        "upper",
    ]
)
# Matching takes exponential time only if a repetition holds a choice or another repetition.
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_REPETITIONS = 3


class _UnknownError(Exception):
    pass


def _content(frame: Frame, value: Value) -> Any:
    if type(value) is Constant:
        return value.value
    if type(value) is Series and exactness.length(frame, value) is not None:
        return tuple(_content(frame, item) for item in value.items)
    raise _UnknownError


def _as_value(frame: Frame, content: Any) -> Value:
    if isinstance(content, list | tuple) and len(content) <= policy.ITEMS:
        make = frame.list_of if isinstance(content, list) else frame.tuple_of
        return make(*(_as_value(frame, item) for item in content))
    if isinstance(content, int) or (isinstance(content, str) and len(content) < policy.TEXT):
        return Constant(content)
    raise _UnknownError


def folded(call: Call) -> Value | None:
    """Return what a method of a known string gives for known arguments."""
    frame, given, text = call.frame, call.arguments, call.receiver
    is_listed = given.more_positional is None and not given.more_keywords
    if call.verb in _PURE and type(text) is Constant and is_listed:
        with suppress(_UnknownError, TypeError, ValueError, OverflowError):
            parts = (
                [call.machine.iterate(one) for one in given.positional]
                if call.verb == "join"
                else given.positional
            )
            positional = [_content(frame, one) for one in parts]
            keywords = {name: _content(frame, one) for name, one in given.keywords.items()}
            return _as_value(frame, getattr(str(text.value), call.verb)(*positional, **keywords))
    return None


@models("re", "findall search match fullmatch split")
def _match(call: Call) -> Value | None:
    """A library often picks an entry of a table by a part of a name."""
    given = call.arguments.values()
    if len(given) != 2 or not exactness.is_trusted(call.frame):
        return None
    with suppress(_UnknownError, TypeError, re.error):
        pattern, text = (_content(call.frame, one) for one in given)
        if _REPEATED_GROUP.search(pattern) or len(re.findall(r"[*+{?]", pattern)) > _REPETITIONS:
            return None
        found = getattr(re, call.verb)(pattern, text)
        if call.verb in ("findall", "split"):
            return _as_value(call.frame, found)
        return None if found else NONE
    return None
