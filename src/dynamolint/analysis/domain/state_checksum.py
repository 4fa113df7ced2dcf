"""One number for what eager code has set on lasting objects, to tell if a state comes again."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from dynamolint.analysis.domain.footprints import Holder, cells_of
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.values import (
    Class,
    Constant,
    External,
    Function,
    Instance,
    Scope,
    Value,
)


@dataclass(slots=True)
class StateChecksum:
    """Setting an attribute back to what it held gives the earlier number again."""

    number: int = 0

    def note_write(self, holder: Holder, name: str, new: Value) -> None:
        """Take in an attribute or a global that is about to get a new value."""
        old = cells_of(holder).get(name)
        is_lasting = type(holder) is Scope or (type(holder) is Instance and not holder.is_building)
        if old is not new and (_is_built_module(holder) or (old is not None and is_lasting)):
            for value in (old, new):
                held = frozenset(filter(None, map(_as_setting, value.options if value else ())))
                self.number ^= hash((holder, name, held)) if held else 0

    def note_change(self, changed: Value) -> None:
        """Take in any other change, such as a new hook. No later state is like an earlier one."""
        if _is_built_module(changed):
            self.number = hash((self.number, changed))


def _is_built_module(holder: Value) -> bool:
    return bool(holder.known_base) and not (type(holder) is Instance and holder.is_building)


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
