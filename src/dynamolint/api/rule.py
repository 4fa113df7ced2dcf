"""How a rule says which nodes and events it wants."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_args, get_type_hints

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.api.context import Context

_Check = TypeVar("_Check", bound=Callable[[Any, Context], None])


class Watch(NamedTuple):
    """One check, and what it is given."""

    check: Callable[[Any, Context], None]
    subjects: tuple[type, ...]
    calls: tuple[str, ...]
    is_traced: bool
    is_fallback: bool = False


class Rule:
    """A rule's `check.py` makes one, named `rule`, and decorates its checks with it.

    A check takes a LibCST node or an event, and a context. The annotation of the first parameter
    says which. A check of `LibraryCall` names the calls that it wants, with `*` as a wildcard.
    """

    def __init__(self, *, warns_on_old_releases: bool = False) -> None:
        self.warns_on_old_releases = warns_on_old_releases
        self.watches: list[Watch] = []

    def traced(self, *calls: str) -> Callable[[_Check], _Check]:
        """Run a check in compiled code."""
        return lambda check: self._watch(check, calls, is_traced=True)

    def eager(self, *calls: str) -> Callable[[_Check], _Check]:
        """Run a check outside compiled code."""
        return lambda check: self._watch(check, calls, is_traced=False)

    def fallback(self, *calls: str) -> Callable[[_Check], _Check]:
        """Run a check in compiled code, on those of the calls that no other check names.

        To ask for a whole package or class, as with `torch.*`, is not to name a call.
        """
        return lambda check: self._watch(check, calls, is_traced=True, is_fallback=True)

    def _watch(
        self, check: _Check, calls: tuple[str, ...], *, is_traced: bool, is_fallback: bool = False
    ) -> _Check:
        wanted = next(iter(get_type_hints(check).values()))
        if bool(calls) != (wanted is LibraryCall):
            raise TypeError(f"{check.__name__} must both take a LibraryCall and name its calls")
        subjects = get_args(wanted) or (wanted,)
        self.watches.append(Watch(check, subjects, calls, is_traced, is_fallback))
        return check
