"""When a call is enough like an earlier one that its result can be reused."""

from __future__ import annotations

from collections.abc import Hashable

from dynamolint.analysis.kinds import is_module
from dynamolint.analysis.state import Run
from dynamolint.analysis.values import (
    UNKNOWN,
    Arguments,
    Array,
    Class,
    Constant,
    Either,
    External,
    Function,
    Instance,
    Opaque,
    Scalar,
    Series,
    Table,
    Tensor,
    Value,
)

_IMMUTABLE = (Constant, Scalar, Tensor, Array, External, Function, Class)


def arguments_key(arguments: Arguments) -> Hashable:
    return (
        *[value.key() for value in arguments.positional],
        *[(name, value.key()) for name, value in arguments.keywords.items()],
        arguments.more_positional and arguments.more_positional.key(),
        arguments.more_keywords,
    )


def exact_key(
    run: Run, function: Function, arguments: Arguments, captured: list[Value]
) -> Hashable:
    # A call that is given nothing that can change depends only on the globals.
    is_free = run.is_assuming or all(map(is_settled, (*arguments.values(), *captured)))
    entry = run.mode.entry
    changes = entry.changes if entry else (run.global_changes, run.eager_changes)
    return (
        id(function.node),
        run.mode.key(),
        arguments_key(arguments),
        *[value.key() for value in captured],
        changes[0] if is_free else changes,
    )


def site_key(run: Run, node: object, callee: Value, arguments: Arguments) -> Hashable:
    """Return a key for a call in traced code, whatever it is that is called."""
    changes = run.mode.entry and run.mode.entry.changes
    return (
        id(node),
        callee.key(),
        run.mode.key(),
        arguments_key(arguments),
        changes,
        len(run.hooks),
    )


def rough_key(run: Run, callee: Function | Class, arguments: Arguments) -> Hashable:
    """Return a key for which only the kinds of the arguments count.

    In the `modules` scope, hundreds of models call the same helpers with objects of their own.
    """
    tested = _tested_constants(callee, arguments) if type(callee) is Function else ()
    return (
        callee,
        run.mode.key(),
        *tested,
        *map(_kind, arguments.positional),
        *[(name, _kind(value)) for name, value in arguments.keywords.items()],
    )


def _tested_constants(callee: Function, arguments: Arguments) -> list[Hashable]:
    """Return the constant arguments that the function's own tests look at."""
    facts = callee.source.syntax.function(callee.node)
    names = (parameter.name.value for parameter in facts.positional)
    given = (*zip(names, arguments.positional, strict=False), *arguments.keywords.items())
    return [
        (name, value.key())
        for name, value in given
        if type(value) is Constant and name in facts.tested_names
    ]


def _kind(value: Value) -> Hashable:
    if type(value) is Either:
        return frozenset(map(_kind, value.choices)) - {None}
    if type(value) is Constant:
        # A word may choose a branch further down, where a sentence is only a message.
        held = value.value
        is_word = type(held) is str and " " not in held
        return value.key() if held is None or type(held) is bool or is_word else Scalar
    if type(value) is Tensor:
        return value.dtype == "bool"
    if type(value) is Function:
        return id(value.node)
    return Scalar if type(value) is Scalar else None


def is_reusable_elsewhere(result: Value, depth: int = 0) -> bool:
    """Whether a result holds nothing of the model for which it was computed."""
    for option in result.options:
        if isinstance(option, Series):
            parts = filter(None, (*option.items, option.rest))
            if depth < 2 and not all(is_reusable_elsewhere(part, depth + 1) for part in parts):
                return False
        elif isinstance(option, Instance) and is_module(option):
            return False
    return True


def is_settled(value: Value) -> bool:
    """Whether nothing in a value can change."""
    for option in value.options:
        if isinstance(option, _IMMUTABLE) or option is UNKNOWN:
            continue
        if isinstance(option, Series | Table):
            parts = option.items if isinstance(option, Series) else option.entries.values()
            is_fixed = option.kind == "tuple" if isinstance(option, Series) else option.is_keywords
            if not is_fixed or not all(isinstance(part, _IMMUTABLE) for part in parts):
                return False
        elif not isinstance(option, Opaque) or option.key() is option:
            return False
    return True
