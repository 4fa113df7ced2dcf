"""Tensors and NumPy arrays as values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dynamolint.analysis.domain.facts import NO_FACTS, Facts
from dynamolint.analysis.domain.values import Data, Modelled, Value
from dynamolint.analysis.syntax.sources import Site

Dtype = Literal["bool", "int", "float"] | None


@dataclass(slots=True, unsafe_hash=True)
class Tensor(Data):
    """A tensor. `tensor_facts.py` has all else that may be known of it."""

    dtype: Dtype = None
    facts: Facts = NO_FACTS
    is_scalar: bool = False
    """It is known to have no dimensions."""

    @property
    def is_guess(self) -> bool:
        return not (self.dtype or self.facts or self.is_scalar)


TENSOR = Tensor()


@dataclass(slots=True, unsafe_hash=True)
class Array(Data):
    """A NumPy array or NumPy scalar."""

    is_boolean: bool = False
    facts: Facts = NO_FACTS


@dataclass(slots=True, eq=False)
class StateDict(Modelled):
    """A dict under the names of a module's weights."""

    owner: Value
    site: Site
    is_edited: bool = False
    """Keys may have been renamed since, so nothing is known of them."""


@dataclass(slots=True, unsafe_hash=True)
class MemberName(Modelled):
    """A name from `named_parameters()` or its kin."""

    owner: Value
