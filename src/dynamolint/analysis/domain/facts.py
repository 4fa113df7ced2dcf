"""What is known of a value beside its kind. A new fact is one `Fact`, and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, Protocol, TypeVar

_Content = TypeVar("_Content")
_Bearer = TypeVar("_Bearer", bound="Bearer")

Passage = Literal["view", "compiled input"]
"""A way in which a value becomes another that may share its facts."""


class Facts(dict["Fact[Any]", Any]):
    """The facts of one value. It is never changed, so values can share it."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items())) if self else 0

    def joined(self, other: Facts) -> Facts:
        """Return what holds of a value that has one of the two."""
        if self is other or self == other:
            return self
        both = ((fact, fact.join(self.get(fact), other.get(fact))) for fact in {**self, **other})
        return Facts({fact: content for fact, content in both if content})

    def kept_by(self, passage: Passage) -> Facts:
        """Return those that survive a passage."""
        return Facts({fact: held for fact, held in self.items() if passage in fact.survives})


NO_FACTS = Facts()


class Bearer(Protocol):
    """A value that has facts."""

    facts: Facts


def if_agreed(first: _Content | None, second: _Content | None) -> _Content | None:
    """Join a fact that must hold on both paths."""
    return first if first == second else None


def if_either(first: _Content | None, second: _Content | None) -> _Content | None:
    """Join a fact that matters if it holds on one path."""
    return first or second


@dataclass(frozen=True, eq=False)
class Fact(Generic[_Content]):
    """One kind of fact, with its join and its propagation. A false content means none."""

    name: str
    join: Callable[[_Content | None, _Content | None], _Content | None] = if_agreed
    survives: tuple[Passage, ...] = ()
    computed: Callable[[Sequence[Any]], _Content | None] | None = None
    """Gives its content for the result of an eager operator, from the operands."""

    def __post_init__(self) -> None:
        if self.computed is not None:
            _COMPUTED.append((self, self.computed))

    def of(self, value: Bearer) -> _Content | None:
        """Return its content for a value, or None if that lacks it."""
        return value.facts.get(self)

    def on(self, value: _Bearer, content: _Content | None) -> _Bearer:
        """Return a value like this one, in which this fact has this content."""
        if value.facts.get(self) == (content or None):
            return value
        changed = replace(value)  # type: ignore[type-var]
        self.set(changed, content)
        return changed

    def set(self, value: Bearer, content: _Content | None) -> None:
        """Change the fact in place, for an object that keeps its identity."""
        others = {fact: held for fact, held in value.facts.items() if fact is not self}
        value.facts = Facts({**others, self: content} if content else others)


_COMPUTED: list[tuple[Fact[Any], Callable[[Sequence[Any]], Any]]] = []


def computed_from(operands: Sequence[Any]) -> Facts:
    """Return the facts that an eager operator hands on from its operands to its result."""
    return Facts({fact: held for fact, compute in _COMPUTED if (held := compute(operands))})
