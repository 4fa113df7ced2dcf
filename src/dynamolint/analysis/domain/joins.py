"""Merging the values of two paths, and asking what a merged value is."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar, get_args

from dynamolint.analysis import policy
from dynamolint.analysis.domain.tensors import TENSOR, Dtype, Tensor
from dynamolint.analysis.domain.values import (
    BOOL,
    COMPILING,
    FLOAT,
    INT,
    NONE,
    NOT_COMPILING,
    STR,
    UNKNOWN,
    USUAL,
    Bound,
    Class,
    Constant,
    Either,
    EnumMember,
    Function,
    Instance,
    Lazy,
    Module,
    Opaque,
    Origin,
    Partial,
    Reason,
    Scalar,
    Series,
    Table,
    Value,
    Wrapper,
    force,
)

_ALWAYS_TRUE = (Function, Bound, Class, Module, Partial, Wrapper)
_KINDS = ("bool", "int", "float")
_ORIGINS = get_args(Origin)

_WIDE: dict[type, Value] = {bool: BOOL, int: INT, float: FLOAT, str: STR}

_Kind = TypeVar("_Kind", bound=Value)


def join(first: Value, second: Value, depth: int = 0) -> Value:
    """Return a value that stands for both."""
    if first is second:
        return first
    if type(first) is Lazy or type(second) is Lazy:
        return Lazy(lambda: join(force(first), force(second)))
    return _join((first, second), depth)


def join_all(values: Iterable[Value | None]) -> Value:
    """Return a value that stands for all that are given, or an unknown for none."""
    given = [value for value in values if value is not None]
    return given[0] if len(given) == 1 else _join(given, 0) if given else UNKNOWN


def _join(values: Iterable[Value], depth: int) -> Value:
    merged: dict[Hashable, Value] = {}
    strings = 0
    for value in values:
        for new in value.choices if type(value) is Either else (value,):
            family = _family(new)
            old = merged.get(family)
            if old is None:
                merged[family] = new
                strings += type(family) is str
            elif old is not new:
                merged[family] = _merge(old, new, depth)
    if strings > policy.STRINGS or (strings and STR in merged):
        merged = {family: one for family, one in merged.items() if type(family) is not str}
        merged.setdefault(STR, STR)
    options = tuple(merged.values())
    if len(options) > policy.TWINS:
        options = _without_twins(options)
    if len(options) > policy.OPTIONS:
        kept = [one for one in options if one.key() is not UNKNOWN][: policy.OPTIONS - 1]
        options = (*kept, Opaque(0, cut=Reason("merge")))
    return options[0] if len(options) == 1 else Either(options)


def _without_twins(options: tuple[Value, ...]) -> tuple[Value, ...]:
    """Of lists, dicts or records that hold the same, keep the last few.

    Each round of a loop may store a new one, and the join would never stop growing.
    """
    holders = [one for one in options if _is_holder(one)]
    if len(holders) <= policy.TWINS:
        return options
    groups: dict[Hashable, list[Value]] = {}
    for one in holders:
        groups.setdefault(_contents(one), []).append(one)
    dropped = {one for twins in groups.values() for one in twins[: -policy.TWINS]}
    return tuple([one for one in options if one not in dropped]) if dropped else options


def _is_holder(value: Value) -> bool:
    kind = type(value)
    return kind is Table or kind is Series or (kind is Instance and not value.known_base)


def _contents(holder: Value) -> Hashable:
    """One level only: containers that hold each other would take exponential time."""
    own: Hashable
    parts: Iterable[Value | None]
    if isinstance(holder, Series):
        own, parts = (holder.kind, holder.born > 0), (*holder.items, holder.rest)
    elif isinstance(holder, Table):
        own = (holder.owner, holder.born > 0, holder.is_exact, *holder.entries)
        parts = (*holder.entries.values(), holder.rest)
    else:
        assert isinstance(holder, Instance)
        own = (holder.cls, holder.construct, *holder.attributes)
        parts = (*holder.attributes.values(), holder.contents)
    return own, *[part and part.key() for part in parts]


def _family(value: Value) -> Hashable:
    """Return what is equal for the values that one can stand for, with little lost."""
    if type(value) is Tensor:
        return Tensor
    if type(value) is Instance or value is UNKNOWN:
        return value
    if type(value) is Constant:
        held = value.value
        return held if type(held) is str else INT if type(held) in _WIDE else (held,)
    if type(value) is Scalar:
        return INT if value.kind in _KINDS else STR if value.kind == "str" else value
    if type(value) is Series and value.kind == "tuple":
        return (Series, type(value).__name__)
    key = value.key()
    return (Opaque, key) if type(key) is str else key


def _merge(old: Value, new: Value, depth: int) -> Value:
    if type(old) is Tensor and type(new) is Tensor:
        if old.facts is new.facts and old.dtype == new.dtype and old.is_scalar is new.is_scalar:
            return Tensor(old.dtype, old.facts, old.is_scalar) if old is TENSOR else old
        dtype = old.dtype if old.dtype == new.dtype else _partly_known(old, new)
        return Tensor(dtype, old.facts.joined(new.facts), old.is_scalar and new.is_scalar)
    if type(old) is Series and type(new) is Series:
        return _merge_tuples(old, new, depth)
    if type(old) is Constant and type(new) is Constant:
        # Wrappers of is_compiling() fall back to False on a torch too old to have it.
        for guard, other in ((old, new), (new, old)):
            if (guard is COMPILING or guard is NOT_COMPILING) and type(other.value) is bool:
                return guard
        if old.key() == new.key():
            return old
    first, second = widened(old), widened(new)
    if type(first) is Scalar and type(second) is Scalar:
        return wider_number(first, second) if first.kind in _KINDS else text_from([first, second])
    return new if old is UNKNOWN or (type(new) is Opaque and new.cut) else old


def _partly_known(old: Tensor, new: Tensor) -> Dtype:
    """What is a mask on one path, and not known to be anything else on the other, is a mask."""
    return "bool" if {old.dtype, new.dtype} == {"bool", None} else None


def wider_number(first: Scalar, second: Scalar) -> Scalar:
    """Return a number that stands for both, or for what arithmetic makes of them."""
    if first == second:
        return first
    kind = max(first.kind, second.kind, key=_KINDS.index)
    origin = max(first.origin, second.origin, key=_ORIGINS.index)
    return Scalar(kind, origin, first.varies or second.varies, first.facts.joined(second.facts))


def _merge_tuples(old: Series, new: Series, depth: int) -> Value:
    if depth >= policy.TUPLE_DEPTH:
        return UNKNOWN
    items = [join(a, b, depth + 1) for a, b in zip(old.items, new.items, strict=False)]
    rest = None
    for extra in (*old.items[len(items) :], *new.items[len(items) :], old.rest, new.rest):
        if extra is not None:
            rest = extra if rest is None else join(rest, extra, depth + 1)
    return Series(max(old.born, new.born), "tuple", items, rest)


def widened(value: Value) -> Value:
    """Forget the content of a constant, but keep its kind."""
    if type(value) is Constant:
        kind = type(value.value)
        return UNKNOWN if kind is EnumMember else _WIDE.get(kind, value)
    return value


def doubted(value: Value) -> Value:
    """Return what a constant stands for once other code may have replaced it."""
    return join(NONE, UNKNOWN) if is_none(value) else widened(value)


def number_kind(value: Value) -> str | None:
    """Return `int` or `float` if the value is surely a Python number."""
    wide = join_all(map(widened, value.options))
    return wide.kind if isinstance(wide, Scalar) and wide.kind in ("int", "float") else None


def is_text(value: Value) -> bool:
    """Whether it is surely a string."""
    wide = widened(value)
    return isinstance(wide, Scalar) and wide.kind == "str"


def text_from(parts: Iterable[Value]) -> Scalar:
    """Return a string that is made from these values, and so differs whenever one does."""
    inner = [item for part in parts for item in (part.items if type(part) is Series else [part])]
    scalars = [scalar for part in inner for scalar in options_of(part, Scalar)]
    is_numbered = any(scalar.origin == "length" for scalar in scalars)
    varies = next((scalar.varies for scalar in scalars if scalar.varies), None)
    return Scalar("str", "length" if is_numbered else "python", varies)


def constant_of(value: Value | None, otherwise: object = None) -> object:
    """Return the content of a constant, or `otherwise` for any other value."""
    return value.value if type(value) is Constant else otherwise


def options_of(value: Value | None, kind: type[_Kind]) -> list[_Kind]:
    """Return those options of `value` that are of this kind."""
    if type(value) is Either:
        return [one for one in value.choices if isinstance(one, kind)]
    return [value] if isinstance(value, kind) else []


def surely(value: Value | None, kind: type[_Kind]) -> list[_Kind]:
    """Return the options of this kind, if the others are only placeholders such as None or 0.

    What is a tensor on one path and an int on another tends to be told apart by code that the
    analysis cannot follow.
    """
    found = options_of(value, kind)
    if not found or type(value) is not Either:
        return found
    return found if all(isinstance(one, (Constant, kind)) for one in value.choices) else []


def is_unknown(value: Value) -> bool:
    """Whether not even its kind is known."""
    return value is UNKNOWN or type(value) is Opaque


def is_none(value: Value) -> bool:
    """Whether it is surely None."""
    return type(value) is Constant and value.value is None


def agreed(verdicts: Iterable[bool | None]) -> bool | None:
    """Return the verdict that all share, or None."""
    distinct = set(verdicts)
    return distinct.pop() if len(distinct) == 1 else None


def truth(value: Value) -> bool | None:
    """Return the truth value, or None if it is not known."""
    if type(value) is Constant:
        return bool(value.value)
    if type(value) is Either:
        return agreed(map(truth, value.choices))
    if type(value) is Series and value.kind == "tuple":
        return True if value.items else None if value.rest else False
    if type(value) is Table and value.is_exact and value.is_keywords:
        return bool(value.entries)
    if type(value) is Instance:
        sized = any({"__len__", "__bool__"} & c.attributes.keys() for c in value.cls.ancestors)
        return None if sized or value.contents is not None else True
    return True if isinstance(value, _ALWAYS_TRUE) else None


def overridable(value: Value) -> Value:
    """Return what a default stands for that nothing visible overrides, though a user may."""
    return usually(doubted(value), value)


def usually(value: Value, usual: Value | None) -> Value:
    """Return a value that remembers what it is unless a default is overridden."""
    if type(value) is Scalar:
        return USUAL.on(value, (usual.value,) if type(usual) is Constant else None)
    return Either(value.choices, usual) if type(value) is Either else value


def usual_of(value: Value) -> Value | None:
    """Return what a value is unless a default is overridden, or None if that is not known."""
    if type(value) is Scalar:
        content = USUAL.of(value)
        return content and Constant(content[0])
    return value.usual if type(value) is Either else None if is_unknown(value) else value


def mapped(value: Value, convert: Callable[[Value], Value]) -> Value:
    """Convert each option of a value, which still remembers its default."""
    result = join_all(map(convert, value.options))
    return usually(result, value.usual) if type(value) is Either and value.usual else result
