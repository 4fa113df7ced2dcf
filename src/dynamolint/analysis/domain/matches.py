"""Which objects a summary is known to fit, so that a model is not compared anew at each call."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from dynamolint.analysis.domain.footprints import Footprint
from dynamolint.analysis.domain.values import BEFORE_ALL, Mutable, Scope, Value


@dataclass(slots=True)
class Match:
    """One summary and the objects that it fits."""

    reached: list[Value]
    """Those that its reads have met, beyond the arguments."""
    footprint: Footprint
    """What it read of them and noted about them."""
    absorbed_by: Footprint | None = None
    """That of the call in which it was last replayed."""


class _Kept(NamedTuple):
    match: Match
    newest: int
    variables: list[tuple[Scope, str, Value | None]]
    """Assignments to variables are not reported, so these are looked at each time."""


class Matches:
    """The matches that hold until one of their objects changes."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, _Kept] = {}
        self._watched: set[Value] = set()

    def keep(self, key: Hashable, match: Match, objects: list[Value]) -> None:
        """Remember a match that depends on these objects."""
        reads = match.footprint.reads.items()
        variables = [(one, name, held) for (one, name), held in reads if type(one) is Scope]
        newest = max((one.born for one in objects if isinstance(one, Mutable)), default=BEFORE_ALL)
        self._kept[key] = _Kept(match, newest, variables)
        self._watched.update(objects)

    def recall(self, key: Hashable, began: int) -> Match | None:
        """Return a match, if its objects are still older than all that began at this time."""
        kept = self._kept.get(key)
        if kept is None or kept.newest >= began:
            return None
        is_same = all(scope.variables.get(name) is held for scope, name, held in kept.variables)
        return kept.match if is_same else None

    def forget(self, changed: Value) -> None:
        """Note that an object changes."""
        if changed in self._watched:
            self._kept.clear()
            self._watched.clear()
