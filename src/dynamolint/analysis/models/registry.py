"""Where the models of library calls register themselves, by the dotted name of the call."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import libcst as cst

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.machine import Machine
from dynamolint.analysis.domain.values import Class, Value
from dynamolint.analysis.interpreter.machine import At


@dataclass(slots=True)
class Call(LibraryCall):
    """A library call as its model sees it."""

    frame: Frame
    node: cst.CSTNode

    @property
    def machine(self) -> Machine:
        """The interpreter at this call."""
        return At(self.frame, self.node)


Model = Callable[[Call], Value | None]
"""It returns None to leave the call to the default treatment."""

MODELS: dict[str, Model] = {}


def models(prefix: str, names: str) -> Callable[[Model], Model]:
    """Register a model for each of these names in a package or class. `*` stands for the rest."""

    def register(model: Model) -> Model:
        MODELS.update((f"{prefix}.{name}", model) for name in names.split())
        return model

    return register


OVERRIDES: dict[str, dict[str, Model]] = {}
"""By the qualified name of a function, and then by its package."""
READ_IF_PRESENT: set[str] = set()


def overrides(package: str, names: str) -> Callable[[Model], Model]:
    """Register a model in place of these functions or `Class.method`s, where their source is read.

    The first argument of a method is the receiver. A model that gives None has the source walked.
    """

    def register(model: Model) -> Model:
        for name in names.split():
            OVERRIDES.setdefault(name, {})[package] = model
        return model

    return register


def read_if_present(package: str, names: str) -> None:
    """Declare modelled classes or functions whose source, where it is there, says more."""
    READ_IF_PRESENT.update(f"{package}.{name}" for name in names.split())


ATTRIBUTES: dict[str, Model] = {}
CLASSES: dict[str, tuple[str, ...]] = {}
CLASS_FAMILIES: list[tuple[re.Pattern[str], str]] = []
UNREAD: list[re.Pattern[str]] = []
_FAMILIES: list[tuple[re.Pattern[str], str]] = []
RENAMES: list[tuple[re.Pattern[str], str]] = []


def left_unread(pattern: str) -> None:
    """Keep the walk out of all that a regular expression matches, as it builds no model."""
    UNREAD.append(re.compile(pattern))


DESCRIBERS: list[Callable[[Class], None]] = []
"""Each is shown every new class with source, and may add what its framework makes of that."""


def attribute_models(prefix: str, names: str) -> Callable[[Model], Model]:
    """Register a model for reading these attributes of a class's instances, unless they are set."""

    def register(model: Model) -> Model:
        ATTRIBUTES.update((f"{prefix}.{name}", model) for name in names.split())
        return model

    return register


def library_classes(package: str, names: str, *bases: str) -> None:
    """Declare classes, whose instances and subclasses then get the methods modelled under them."""
    CLASSES.update((f"{package}.{name}", bases) for name in names.split())


def class_family(pattern: str, base: str) -> None:
    """Declare a base of all the classes, too many to list, that a regular expression matches."""
    CLASS_FAMILIES.append((re.compile(pattern), base))


def families(pattern: str, name: str) -> None:
    """Give the calls that a regular expression matches the model of one name, but keep theirs."""
    _FAMILIES.append((re.compile(pattern), name))


@cache
def model_of(name: str) -> Model | None:
    """Return the model of a call."""
    shared = (match.expand(to) for found, to in _FAMILIES if (match := found.fullmatch(name)))
    name = next(shared, name)
    return MODELS.get(name) or MODELS.get(f"{name.rpartition('.')[0]}.*")


def renames(pattern: str, name: str) -> None:
    """Give one name to all that a regular expression matches. The name may use its groups."""
    RENAMES.append((re.compile(pattern), name))


@cache
def with_declared_bases(bases: tuple[str, ...]) -> tuple[str, ...]:
    """Return these classes without source, each followed by what it is declared to derive from."""
    below = ((base, *with_declared_bases(_bases_of(base))) for base in bases)
    return tuple(dict.fromkeys(name for names in below for name in names))


def _bases_of(name: str) -> tuple[str, ...]:
    return CLASSES.get(name, tuple(base for found, base in CLASS_FAMILIES if found.fullmatch(name)))


def modelled_in(table: Mapping[str, Model], cls: Class, name: str) -> str | None:
    """Return the first declared base of a class under which a table has this member."""
    declared = (base for base in with_declared_bases(cls.external_bases) if base in CLASSES)
    return next((base for base in declared if f"{base}.{name}" in table), None)


def derives(cls: Class, package: str, *names: str) -> bool:
    """Whether a class has the source of one of these classes of a library among its bases."""
    sites = (one.definition for one in cls.ancestors if one.name in names)
    return any(
        site and site.source.is_foreign and package in site.source.path.parts for site in sites
    )
