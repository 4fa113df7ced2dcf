"""One number for what eager code has set on lasting objects, to tell if a state comes again."""

from __future__ import annotations

from collections.abc import Hashable

from dynamolint.analysis.domain.footprints import Holder, cells_of
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.values import (
    Class,
    Constant,
    External,
    Function,
    Instance,
    Object,
    Scope,
    Value,
)


class StateChecksum:
    """Setting an attribute back to what it held gives the earlier number again."""

    def __init__(self) -> None:
        self._number = 0
        self._open: set[tuple[Holder, str | None]] = set()
        """The attributes, or whole objects, whose old state is taken out and new one not yet in."""

    def note_write(self, holder: Holder, name: str) -> None:
        """Note that an attribute or a global is about to be set."""
        is_lasting = type(holder) is Scope or (type(holder) is Instance and not holder.is_building)
        if _is_built_module(holder) or (is_lasting and name in cells_of(holder)):
            self._take_out(holder, name)

    def note_change(self, changed: Value) -> None:
        """Note that a module is about to change in any other way, as by a new hook."""
        if isinstance(changed, Object) and _is_built_module(changed):
            self._take_out(changed, None)

    def _take_out(self, holder: Holder, name: str | None) -> None:
        if (holder, name) not in self._open:
            self._open.add((holder, name))
            self._number ^= _hash_of(holder, name)

    def number(self) -> int:
        """Return it for the present state."""
        while self._open:
            self._number ^= _hash_of(*self._open.pop())
        return self._number


def _is_built_module(holder: Value) -> bool:
    return bool(holder.known_base) and not (type(holder) is Instance and holder.is_building)


def _hash_of(holder: Holder, name: str | None) -> int:
    cells = cells_of(holder)
    if name is None:
        assert isinstance(holder, Object)
        settings = [(key, held) for key, value in cells.items() if (held := _settings(value))]
        return hash((holder, holder.facts, *settings))
    held = _settings(cells[name]) if name in cells else frozenset()
    return hash((holder, name, held)) if held else 0


def _settings(value: Value) -> frozenset[Hashable]:
    return frozenset(filter(None, map(_as_setting, value.options)))


def _as_setting(value: Value) -> Hashable:
    """Return what a value decides about the way through a model, if anything."""
    match underlying(value):
        case Constant() | Class() | External() as one:
            return one.key()
        case Function(node=node):
            return id(node), value.starts_tracing
        case Instance(cls=cls) if cls.base:
            return cls, value.starts_tracing
    return None
