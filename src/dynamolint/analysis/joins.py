"""Merging the values of two paths, and asking what a merged value is."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar, get_args

from dynamolint.analysis.values import (
    BOOL,
    COMPILING,
    FLOAT,
    INT,
    NOT_COMPILING,
    STR,
    UNKNOWN,
    Bound,
    Class,
    Compiled,
    Constant,
    Dtype,
    Either,
    Function,
    Instance,
    Lazy,
    Module,
    Opaque,
    Origin,
    Partial,
    Scalar,
    Series,
    Table,
    Tensor,
    Transform,
    Value,
    force,
)

_MAX_OPTIONS = 48
_MAX_STRINGS = 8
_MAX_TUPLE_DEPTH = 3
_ALWAYS_TRUE = (Function, Bound, Class, Module, Partial, Compiled, Transform)
_KINDS = ("bool", "int", "float")
_ORIGINS = get_args(Origin)

_WIDE: dict[type, Value] = {bool: BOOL, int: INT, float: FLOAT, str: STR}

_Kind = TypeVar("_Kind", bound=Value)


def join(first: Value, second: Value, depth: int = 0) -> Value:
    if first is second:
        return first
    if type(first) is Lazy or type(second) is Lazy:
        return Lazy(lambda: join(force(first), force(second)))
    merged = list(first.options)
    for new in second.options:
        for position, old in enumerate(merged):
            both = _merge(old, new, depth)
            if both is not None:
                merged[position] = both
                break
        else:
            merged.append(new)
    if len(merged) > _MAX_STRINGS:
        strings = [value for value in merged if isinstance(constant_of(value), str)]
        if len(strings) > _MAX_STRINGS:
            merged = [*(value for value in merged if value not in strings), STR]
        if len(merged) > _MAX_OPTIONS:
            merged[_MAX_OPTIONS - 1 :] = [UNKNOWN]
    return merged[0] if len(merged) == 1 else Either(tuple(merged))


def join_all(values: Iterable[Value | None], empty: Value = UNKNOWN) -> Value:
    result = None
    for value in values:
        if value is not None:
            result = value if result is None else join(result, value)
    return empty if result is None else result


def _merge(old: Value, new: Value, depth: int) -> Value | None:
    """Return one value that stands for both, if that loses little."""
    if old is new:
        return old
    if type(old) is Tensor and type(new) is Tensor:
        return Tensor(
            old.dtype if old.dtype == new.dtype else _partly_known(old, new),
            old.is_parameter and new.is_parameter,
            old.is_intermediate or new.is_intermediate,
            new.history or old.history,
            old.is_on_cpu and new.is_on_cpu,
        )
    if isinstance(old, Constant | Scalar) and isinstance(new, Constant | Scalar):
        return _merge_scalars(old, new)
    if type(old) is Series and type(new) is Series:
        return _merge_tuples(old, new, depth) if old.kind == new.kind == "tuple" else None
    if old.key() == new.key():
        return new if old is UNKNOWN else old
    return None


def _partly_known(old: Tensor, new: Tensor) -> Dtype:
    """What is a mask on one path, and not known to be anything else on the other, is a mask."""
    return "bool" if {old.dtype, new.dtype} == {"bool", None} else None


def _merge_scalars(old: Constant | Scalar, new: Constant | Scalar) -> Value | None:
    if isinstance(old, Constant) and isinstance(new, Constant):
        # Wrappers of is_compiling() fall back to False on a torch too old to have it.
        for guard, other in ((old, new), (new, old)):
            if (guard is COMPILING or guard is NOT_COMPILING) and type(other.value) is bool:
                return guard
        if old.key() == new.key():
            return old
        if isinstance(old.value, str):
            return None
    first, second = widened(old), widened(new)
    if not isinstance(first, Scalar) or not isinstance(second, Scalar):
        return None
    if first.kind not in _KINDS or second.kind not in _KINDS:
        is_same = first.kind == second.kind
        return Scalar(first.kind, varies=first.varies or second.varies) if is_same else None
    return wider_number(first, second)


def wider_number(first: Scalar, second: Scalar) -> Scalar:
    kind = max(first.kind, second.kind, key=_KINDS.index)
    origin = max(first.origin, second.origin, key=_ORIGINS.index)
    return Scalar(kind, origin, first.varies or second.varies)


def _merge_tuples(old: Series, new: Series, depth: int) -> Value | None:
    if depth >= _MAX_TUPLE_DEPTH:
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
        return _WIDE.get(type(value.value), value)
    return value


def is_text(value: Value) -> bool:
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
    return value.value if type(value) is Constant else otherwise


def options_of(value: Value | None, kind: type[_Kind]) -> list[_Kind]:
    """Return those options of `value` that are of this kind."""
    return [] if value is None else [one for one in value.options if isinstance(one, kind)]


def is_unknown(value: Value) -> bool:
    return value is UNKNOWN or type(value) is Opaque


def is_none(value: Value) -> bool:
    return type(value) is Constant and value.value is None


def agreed(verdicts: Iterable[bool | None]) -> bool | None:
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
