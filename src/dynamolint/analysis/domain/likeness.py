"""Describing values by what code is likely to test, without the moment at which they were made."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from operator import is_

from dynamolint.analysis import policy
from dynamolint.analysis.domain.joins import mapped
from dynamolint.analysis.domain.sizes import Size
from dynamolint.analysis.domain.tensor_facts import HISTORY, History
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Bound,
    Either,
    Function,
    Instance,
    Loop,
    Opaque,
    Partial,
    Scalar,
    Series,
    Table,
    Value,
)


def likeness(value: Value | None, depth: int = 1) -> Hashable:
    """Return what is equal for values with the same constants and facts. A module is unique."""
    if type(value) is Tensor:
        return Tensor, value.dtype, value.is_scalar, _timeless(tuple(value.facts.items()))
    if type(value) is Scalar:
        return value.kind, value.origin, _timeless((value.varies, *value.facts.items()))
    if type(value) is Instance and value.known_base:
        return value
    return _by_parts(value, depth, likeness)


def kind_of(value: Value | None, depth: int = 1) -> Hashable:
    """Return what is equal for values with the same constants, and objects of the same class.

    Of an object that only an annotation gives, such as a model's config, only the base counts.
    """
    if type(value) is Tensor:
        return Tensor, value.dtype, value.is_scalar
    if type(value) is Scalar:
        return value.kind, value.origin
    if type(value) is Instance:
        return value.cls.ancestors[-1] if value.is_unseen and not value.known_base else value.cls
    return UNKNOWN if type(value) is Opaque else _by_parts(value, depth, kind_of)


def _by_parts(
    value: Value | None, depth: int, describe: Callable[[Value | None, int], Hashable]
) -> Hashable:
    own: Hashable
    parts: tuple[Value | None, ...]
    match value:
        case Either():
            return frozenset([describe(one, depth) for one in value.choices])
        case Instance():
            own, parts = value.cls, (*value.attributes.values(), value.contents)
        case Series():
            own, parts = value.kind, (*value.items, value.rest)
        case Table():
            own, parts = tuple(value.entries), (*value.entries.values(), value.rest)
        case Bound():
            own, parts, depth = Bound, (value.function, value.receiver), depth + 1
        case Partial():
            own, parts = Partial, (value.function, *value.arguments.values())
        case Function():
            # The wrappers that one decorator made at import each hold another function.
            return id(value.node) if value.closure and value.closure.born > 0 else value
        case _:
            return value and value.key()
    return own, depth and tuple([describe(part, depth - 1) for part in parts])


def _timeless(content: Hashable) -> Hashable:
    match content:
        case History():
            return content.is_output, content.is_detached, content.is_dual
        case Loop():
            return content.site, content.is_running
        case Size():
            return replace(content, call=0, loop=None), _timeless(content.loop)
        case tuple():
            return tuple(map(_timeless, content))
    return content


def timeless_result(value: Value, depth: int = policy.TUPLE_DEPTH) -> Value:
    """Return a result as a later call may give it, with no tensor from an earlier compiled call."""
    match value:
        case Tensor():
            return HISTORY.on(value, None)
        case Either():
            return mapped(value, lambda one: timeless_result(one, depth))
        case Series() | Table() if depth:
            held = value.items if isinstance(value, Series) else value.entries.values()
            parts = [timeless_result(one, depth - 1) for one in held]
            rest = value.rest and timeless_result(value.rest, depth - 1)
            if rest is value.rest and all(map(is_, parts, held)):
                return value
            if isinstance(value, Series):
                return replace(value, items=parts, rest=rest)
            return replace(value, entries=dict(zip(value.entries, parts, strict=True)), rest=rest)
    return value
