"""A config as values of the walk."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, join_all, overridable
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Class,
    Constant,
    Instance,
    Opaque,
    Series,
    Table,
    Value,
)

_SECTION = Class(0, "DictConfig", None, external_bases=("omegaconf.DictConfig",), holds="dict")
_SECTION.ancestors = [_SECTION]

DOTTED = re.compile(r"(?<![\w./-])\.*[A-Za-z_]\w*+(?:[.:@]+[A-Za-z_]\w*+)+")
_FILE_NAME = re.compile(
    r".*\.(?:bin|ckpt|csv|gz|h5|jpg|jsonl?|log|np[yz]|pkl|png|pth?|py|safetensors|txt|ya?ml)"
)
_CLASS_NAME = re.compile(r"(?!True$|False$)[A-Z]\w+")
_INSTRUCTIONS = frozenset({"_target_", "_partial_", "_recursive_", "_convert_"})


def is_class_path(data: object) -> bool:
    """Whether it reads as `pkg.mod.Net`, `pkg.mod:Net` or `mod@Net`."""
    is_short = isinstance(data, str) and len(data) < policy.TEXT
    return is_short and bool(DOTTED.fullmatch(str(data))) and not _FILE_NAME.fullmatch(str(data))


def entries_of(value: Value) -> dict[Any, Value] | None:
    """Return what a dict or a section holds, less the unknowns that reading it has left."""
    table = value.contents if type(value) is Instance else value
    if type(table) is not Table:
        return None
    held = table.entries.items()
    return {key: one for key, one in held if not (type(one) is Opaque and one.parent is value)}


def is_open(value: Value) -> bool:
    """Whether a dict or a section may have keys that are not known."""
    table = value.contents if type(value) is Instance else value
    return type(table) is not Table or table.rest is not None


class Builder:
    """Makes the values of one config. With `has_attributes`, `a.b` means `a["b"]` in them.

    `marks` are the keys that say what to build.
    """

    def __init__(
        self,
        frame: Frame,
        *,
        has_attributes: bool,
        is_open: bool = False,
        marks: Collection[str] = _INSTRUCTIONS,
    ) -> None:
        self._marks = marks
        self._frame, self._has_attributes, self._is_open = frame, has_attributes, is_open
        self._left = policy.CONFIG_VALUES

    def mapping(self, entries: dict[Any, Value], *, is_open: bool = False) -> Value:
        """Return a new dict or section."""
        born, is_open = self._frame.run.timeline.tick(), is_open or self._is_open
        table = Table(born, entries, UNKNOWN if is_open else None, is_exact=not is_open)
        if not self._has_attributes:
            return table
        table.owner = section = Instance(born, _SECTION, table, attributes=entries)
        return section

    def from_data(self, alternatives: Sequence[object]) -> Value:
        """Return a value that stands for each of these. Sections of one class become one."""
        self._left -= 1
        if self._left < 0:
            return UNKNOWN
        kinds: dict[Hashable, list[dict[Any, object]]] = {}
        lists, found = [], []
        for data in {id(one): one for one in alternatives}.values():
            if isinstance(data, dict):
                kinds.setdefault(self._names_in(data), []).append(data)
            elif isinstance(data, list):
                lists.append(data)
            else:
                found.append(_setting(data))
        found += (self._from_dicts(dicts) for dicts in kinds.values())
        return join_all([*found, self._from_lists(lists) if lists else None])

    def _names_in(self, data: dict[Any, object]) -> frozenset[tuple[Any, object]]:
        """Return the entries that say what to build. A class may stand apart from its module."""
        is_module = self._frame.run.sources.imports.is_module_name
        words = {key: one for key, one in data.items() if isinstance(one, (str, bool))}
        homes = {key for key, one in words.items() if is_module(str(one).rpartition(".")[2])}
        classes = {key for key, one in words.items() if _CLASS_NAME.fullmatch(str(one))}
        apart = homes | classes if homes - classes and classes - homes else set()
        return frozenset(
            (key, one)
            for key, one in words.items()
            if key in self._marks or key in apart or is_class_path(one)
        )

    def _from_dicts(self, dicts: list[dict[Any, object]]) -> Value:
        names = dict(self._names_in(dicts[0]))
        entries: dict[Any, Value] = {}
        for key in dict.fromkeys(key for data in dicts for key in data):
            given = [data[key] for data in dicts if key in data]
            if key in names:
                entries[key] = Constant(names[key])
            elif len(given) == len(dicts) or any(isinstance(one, dict | list) for one in given):
                entries[key] = self.from_data(given)
            else:  # where a file leaves it out, a constructor's own default holds
                entries[key] = UNKNOWN
        return self.mapping(entries)

    def _from_lists(self, lists: list[list[object]]) -> Value:
        listed = [item for one in lists for item in one]
        is_alike = len({len(one) for one in lists}) == 1 and len(lists[0]) <= policy.ITEMS
        if is_alike and any(isinstance(item, dict) for item in listed):
            return self._frame.list_of(*map(self.from_data, zip(*lists, strict=True)))
        return self._frame.list_of(rest=self.from_data(listed))

    def copy(self, value: Value) -> Value:
        """Return a value of the walk with all its dicts and sections made anew."""
        self._left -= 1
        if self._left < 0:
            return UNKNOWN
        if len(value.options) > 1:
            return join_all(map(self.copy, value.options))
        if type(value) is Series:
            rest = value.rest and self.copy(value.rest)
            return self._frame.list_of(*map(self.copy, value.items), rest=rest)
        entries = entries_of(value) if not value.known_base else None
        if entries is None:
            return _setting(value.value) if type(value) is Constant else value
        names = dict(self._names_in({key: constant_of(one) for key, one in entries.items()}))
        copies = {key: one if key in names else self.copy(one) for key, one in entries.items()}
        return self.mapping(copies, is_open=is_open(value))

    def merge(self, old: Value, new: Value) -> Value:
        """Return `new` laid over `old`, section by section."""
        self._left -= 1
        return join_all(self._merge(a, b) for a in old.options for b in new.options)

    def _merge(self, old: Value, new: Value) -> Value:
        below, above = entries_of(old), entries_of(new)
        if below is None or above is None or self._left < 0:
            return new
        both = {key: self.merge(below[key], above[key]) for key in above if key in below}
        return self.mapping(below | above | both, is_open=is_open(old) or is_open(new))


def _setting(data: object) -> Value:
    """A command line may override any value, but a class path is all that says what is built."""
    if is_class_path(data):
        return Constant(data)
    return overridable(Constant(data)) if isinstance(data, str | int | float | None) else UNKNOWN
