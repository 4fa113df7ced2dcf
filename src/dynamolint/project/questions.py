"""Recording what a walk asks about a project, so that a later run can ask the same again."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Hashable
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

Asked = dict[str, str]
"""Questions as text, each under its seal: a digest of the question and its answer."""

_Self = TypeVar("_Self", bound="Questioned")
_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_QUESTIONS: dict[str, Callable[..., object]] = {}
_as_text = json.JSONEncoder(separators=(",", ":"), default=lambda path: {"": str(path)}).encode
_from_text = json.JSONDecoder(object_hook=lambda held: Path(held[""])).decode


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


class Questioned:
    """Its answers hold for one state of a project. They are shared, and must not be changed."""

    def __init__(self) -> None:
        self.asked: Asked = {}
        self._known: dict[Hashable, tuple[Any, Asked]] = {}

    def remembered(self, key: Hashable, work: Callable[[], _Answer]) -> _Answer:
        """Do some work once. Whoever gets its result has asked all the questions that it did."""
        if key not in self._known:
            outer, self.asked = self.asked, {}
            try:
                self._known[key] = work(), self.asked
            finally:
                self.asked = outer
        answer: _Answer
        answer, asked = self._known[key]
        self.asked.update(asked)
        return answer

    def still_answers(self, text: str, seal: str) -> bool:
        """Whether a question that was recorded has the answer that it had then."""
        name, *arguments = _from_text(text)
        return _seal(text, _QUESTIONS[name](self, *arguments)) == seal


def question(
    method: Callable[Concatenate[_Self, _Arguments], _Answer],
) -> Callable[Concatenate[_Self, _Arguments], _Answer]:
    """Record each call. Arguments are given by position, and the answer has a stable `repr`."""
    name = method.__qualname__
    answer_of: Callable[..., object] = method
    _QUESTIONS[name] = answer_of

    @wraps(method)
    def ask(self: _Self, /, *arguments: Any) -> Any:
        key = (name, *arguments)
        known = self._known.get(key)
        if known is None:
            answer, text = answer_of(self, *arguments), _as_text(key)
            known = self._known[key] = answer, {_seal(text, answer): text}
        self.asked.update(known[1])
        return known[0]

    return cast("Callable[Concatenate[_Self, _Arguments], _Answer]", ask)


def _seal(text: str, answer: object) -> str:
    return digest(f"{text}\n{answer!r}")[:16]
