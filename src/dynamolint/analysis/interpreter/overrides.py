"""Writes under a name or key that is not known, after which no old setting can be relied on."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import Any

from dynamolint.analysis.domain.joins import doubted, is_unknown, join, join_all
from dynamolint.analysis.domain.kinds import is_callable
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Class,
    Constant,
    Instance,
    Module,
    Object,
    Scalar,
    Series,
    Table,
    Value,
)


def write_anywhere(owner: Value, value: Value) -> None:
    """Note that `value` may have replaced any attribute, entry or global of `owner`.

    Layers, weights and functions are stored under computed names of their own, and so are taken
    to replace no setting.
    """
    if not any(isinstance(one, Constant | Scalar) or is_unknown(one) for one in value.options):
        return
    match owner:
        case Table(owner=None):
            _loosen(owner.entries)
        case Table(owner=holder) if holder is not None:
            write_anywhere(holder, value)
        case Module():
            owner.is_overridden = True
            _loosen(owner.scope.variables)
        case Instance(cls=cls) | (Class() as cls):
            for ancestor in cls.ancestors:
                for name, default in ancestor.attributes.items():
                    if _is_plain(default):
                        owner.attributes.setdefault(name, default)
            _loosen(owner.attributes)
        case Object():
            _loosen(owner.attributes)


def _loosen(held: MutableMapping[Any, Value]) -> None:
    for key, value in held.items():
        held[key] = overridden(value)


def overridden(value: Value) -> Value:
    """Return what a setting may be once it may have been replaced by something unknown."""
    if any(map(_is_plain, value.options)):
        return join_all(map(_overridden_option, value.options))
    return join(value, UNKNOWN) if _is_section(value) else value


def _overridden_option(value: Value) -> Value:
    return join(value, UNKNOWN) if type(value) is Series else doubted(value)


def _is_plain(value: Value) -> bool:
    if type(value) is Series:
        is_literal = value.rest is None and all(type(item) is Constant for item in value.items)
        return is_literal and (bool(value.items) or value.kind == "tuple")
    return type(value) is Constant


def _is_section(value: Value) -> bool:
    """Whether it is a group of settings inside another."""
    match value:
        case Table(entries=held):
            return any(type(one) in (Constant, Table) for one in held.values())
        case Instance(cls=cls):
            return (cls.is_record or cls.definition is None) and not is_callable(value)
    return False
