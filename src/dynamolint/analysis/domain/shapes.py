"""Describing values by their structure, so that a call can be matched with one on other objects."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

from dynamolint.analysis.domain.values import (
    SHAPE,
    Arguments,
    Bound,
    Class,
    Constant,
    Data,
    Either,
    External,
    Function,
    Instance,
    Lazy,
    Method,
    Module,
    Mutable,
    Opaque,
    Partial,
    Scalar,
    Scope,
    Series,
    Slice,
    Super,
    Table,
    Unknown,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled

_Value = TypeVar("_Value", bound=Value | None)
_Anatomy = tuple[Hashable, Iterable[Value | None]]
"""What a value is by itself, and the values that it holds."""


def _of_series(series: Series) -> _Anatomy:
    own = (series.kind, series.is_emptied, series.length, id(series.switches or None))
    return (own, series.is_generator), (*series.items, series.rest)


def _of_table(table: Table) -> _Anatomy:
    own = (table.is_exact, table.is_keywords, table.owner, *table.entries)
    return own, (*table.entries.values(), table.rest)


def _of_instance(instance: Instance) -> _Anatomy:
    own = (instance.cls, instance.is_unseen, instance.is_building, instance.construct)
    return (own, instance.facts), (instance.contents,)


def _of_opaque(value: Opaque) -> _Anatomy:
    own = (value.name, value.made_by, value.base, value.is_written, value.detail, value.cut)
    return (own, value.facts), (value.parent, value.wraps)


def _of_function(function: Function) -> _Anatomy:
    own = (id(function.node), function.owner, function.is_untraced, function.is_cached)
    return (*own, function.is_configured, *function.attributes), (
        function.closure,
        *function.attributes.values(),
    )


def _of_partial(value: Partial) -> _Anatomy:
    given = value.arguments
    return form_of(given), (value.function, *given.values(), given.more_positional)


def form_of(arguments: Arguments) -> Hashable:
    """Return all that arguments are apart from their values."""
    return (arguments.more_keywords, *arguments.keywords)


_ANATOMIES: dict[type, Callable[[Any], _Anatomy]] = {
    Bound: lambda value: (None, (value.function, value.receiver)),
    Either: lambda value: (None, (*value.choices, value.usual)),
    Function: _of_function,
    Instance: _of_instance,
    Method: lambda value: (value.name, (value.receiver,)),
    Opaque: _of_opaque,
    Partial: _of_partial,
    Scope: lambda scope: (None, (scope.parent,)),
    Series: _of_series,
    Slice: lambda bounds: (None, bounds.items),
    Super: lambda value: (value.after, (value.receiver,)),
    Table: _of_table,
}


_NUMBERED = frozenset({Function, Instance, Opaque, Scope, Series, Slice, Table})
# What stands for a value that does not compare by all that it says.
_STAND_INS: dict[type, Callable[[Shapes, Any], Hashable]] = {
    Constant: lambda shapes, constant: constant.key(),
    Lazy: lambda shapes, lazy: lazy if lazy.evaluate else shapes.of(lazy.value),
    Scalar: lambda shapes, scalar: (scalar, scalar.varies.is_running) if scalar.varies else scalar,
}


class Shapes:
    """Gives values equal shapes if code cannot tell them apart without reading an attribute.

    Objects are numbered as they are met, so a shape also says which of them are the same.
    """

    def __init__(self, beginnings: list[int]) -> None:
        self.met: list[Value] = []
        self.before: Mapping[Any, Value] = {}
        """Copies to describe in place of containers that have changed since."""
        self._numbers: dict[int, int] = {}
        self._beginnings = beginnings

    def number(self, value: Value) -> int | None:
        """Return the position of a value in `met`."""
        return self._numbers.get(id(value))

    def forget_from(self, count: int) -> None:
        """Go back to when only so many objects had been met."""
        while len(self.met) > count:
            del self._numbers[id(self.met.pop())]

    def of(self, value: Any) -> Hashable:
        """Return the shape of a value or of None. Most values are their own shape."""
        kind = type(value)
        anatomy = _ANATOMIES.get(kind)
        if anatomy is None:
            return _STAND_INS[kind](self, value) if kind in _STAND_INS else value
        age = None
        if kind in _NUMBERED:
            number = self._numbers.get(id(value))
            if number is not None:
                return number
            if value is SHAPE or (kind is Function and value.closure is None):
                return cast(Value, value)
            self._numbers[id(value)] = len(self.met)
            self.met.append(value)
            if kind is not Function and not (kind is Series and value.kind == "tuple"):
                age = bisect_left(self._beginnings, value.born)
            value = self.before.get(value, value)
        own, parts = anatomy(value)
        return (anatomy, own, age, *[part and self.of(part) for part in parts])


def _is_tuple(value: Value) -> bool:
    return isinstance(value, Series) and value.kind == "tuple"


class CannotCopyError(Exception):
    """A value holds something that a call may have made, and whose making cannot be repeated."""


_SHARED = (Constant, Scalar, Data, External, Unknown, Module, Lazy, Compiled)


class Copier:
    """Copies what one call has made, and puts the counterparts of older objects into the copies."""

    def __init__(
        self,
        counterparts: Iterable[tuple[Value, Value]],
        is_new: Callable[[Mutable], bool],
        tick: Callable[[], int] | None = None,
    ) -> None:
        self.made: list[Mutable] = []
        self._copies: dict[int, Any] = {id(old): new for old, new in counterparts}
        self._is_new = is_new
        self._tick = tick

    def __len__(self) -> int:
        return len(self._copies)

    def has_met(self, value: Value) -> bool:
        """Whether a value has a copy or a counterpart."""
        return id(value) in self._copies

    def copy(self, value: _Value) -> _Value:
        """Return the copy or the counterpart of a value, or the value if it needs neither."""
        if value is None or isinstance(value, _SHARED) or value is SHAPE:
            return value
        found: _Value = self._copies.get(id(value)) or self._new_copy(value)
        return found

    def _new_copy(self, value: Any) -> Any:
        copy = self.copy
        match value:
            case Either():
                return Either(tuple(map(copy, value.choices)), copy(value.usual))
            case Bound():
                return Bound(copy(value.function), copy(value.receiver))
            case Method() | Super():
                return replace(value, receiver=copy(value.receiver))
            case Partial(arguments=given):
                positional, keywords = [*map(copy, given.positional)], self._all(given.keywords)
                more = (copy(given.more_positional), given.more_keywords)
                return Partial(copy(value.function), Arguments(positional, keywords, *more))
            case Function(closure=closure) if closure is None or not self._is_new(closure):
                return value if copy(closure) is closure else self._filled(value)
            case Mutable() if not (self._is_new(value) or _is_tuple(value) or value.born == 0):
                return value
            case Table(owner=None) | Series() | Instance() | Opaque() | Scope() | Function():
                return self._filled(value)
            case Class() if value.definition is None and not value.is_record:
                return value
        raise CannotCopyError

    def _filled(self, value: Any) -> Any:
        twin = self._copies[id(value)] = replace(value)
        if isinstance(twin, Mutable) and self._tick is not None and self._is_new(twin):
            twin.born = self._tick()
            self.made.append(twin)
        match twin:
            case Series() | Table():
                self.fill(twin, value)
            case Scope():
                twin.variables, twin.parent = self._all(twin.variables), self.copy(twin.parent)
            case Function():
                twin.attributes, twin.closure = self._all(twin.attributes), self.copy(twin.closure)
            case Instance():
                twin.attributes = self._all(twin.attributes)
                twin.contents = self.copy(twin.contents)
            case Opaque():
                twin.parent, twin.wraps = self.copy(twin.parent), self.copy(twin.wraps)
                twin.attributes = self._all(twin.attributes)
        return twin

    def fill(self, container: Series | Table, model: Any) -> None:
        """Give a list or a dict the copies of what another holds."""
        container.rest = self.copy(model.rest)
        if isinstance(container, Series):
            container.items = [*map(self.copy, model.items)]
            container.is_emptied, container.length = model.is_emptied, model.length
        else:
            container.entries, container.is_exact = self._all(model.entries), model.is_exact

    def _all(self, held: dict[Any, Value]) -> dict[Any, Value]:
        return {name: self.copy(value) for name, value in held.items()}
