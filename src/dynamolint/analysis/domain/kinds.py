"""Questions about classes and objects that need no walk."""

from __future__ import annotations

import re

import libcst as cst

from dynamolint.analysis.domain.values import (
    Bound,
    Class,
    Descriptor,
    Dispatcher,
    External,
    Function,
    Instance,
    Method,
    Opaque,
    Partial,
    Value,
    Wrapper,
)
from dynamolint.project.trees import dotted_name

_CALLABLES = (Function, Bound, Partial, Method, Class, Dispatcher)
_MAPPINGS = frozenset(
    f"{package}.{name}"
    for package in ("collections.abc", "typing")
    for name in ("Mapping", "MutableMapping")
)
DICT_CLASSES = frozenset(
    {"builtins.dict", "collections.OrderedDict", "collections.defaultdict", "collections.Counter"}
)

_DEFINITION = re.compile(
    r"torch(\.(nn|nn\.functional|compiler|amp|linalg|library))?\.(?!_|has_)\w+"
)


def defining_class(cls: Class, name: str) -> Class | None:
    """Return the first class with source, in the order of resolution, that binds a name."""
    for ancestor in cls.ancestors:
        if name in ancestor.attributes:
            return ancestor
    return None


def defines(value: Value, method: str) -> bool:
    """Whether it is an instance of a class that has the source of this method."""
    return type(value) is Instance and defining_class(value.cls, method) is not None


def is_dict_subclass(cls: Class) -> bool:
    """Whether it derives from `dict` or one of the dicts in `collections`."""
    return not DICT_CLASSES.isdisjoint(cls.external_bases)


def is_mapping(value: Value) -> bool:
    """Whether it has the methods of a dict from `Mapping`, on top of its own `__getitem__`."""
    bases = value.cls.external_bases if type(value) is Instance else ()
    return not _MAPPINGS.isdisjoint(bases) and defines(value, "__getitem__")


def is_callable(value: Value) -> bool:
    """Whether it can surely be called."""
    if type(value) is Instance:
        return bool(value.cls.main_method) or defining_class(value.cls, "__call__") is not None
    return isinstance(value, _CALLABLES) or (isinstance(value, Wrapper) and bool(value.inner))


def underlying(value: Value) -> Value:
    """Return the function or module inside all wrappers."""
    match value:
        case Wrapper(inner=inner) | Opaque(wraps=inner) if inner is not None:
            return underlying(inner)
        case Bound() | Dispatcher() | Partial() | Descriptor():
            return underlying(value.function)
    return value


def library_name(value: Value) -> str | None:
    """Return the dotted name of a function or class that has no source."""
    if type(value) is External:
        return value.name
    return value.name if type(value) is Class and value.definition is None else None


def lineage(value: Value) -> list[Value]:
    """Return an unknown object, the one that it is an attribute of, and so on."""
    found = [value]
    while isinstance(value, Opaque) and value.parent is not None:
        value = value.parent
        found.append(value)
    return found


def fields_of(cls: Class) -> dict[str, Class]:
    """Return the fields in order, each with the class that declares it."""
    return {
        name: owner
        for owner in reversed(cls.ancestors)
        if owner.is_record
        for name, annotation in owner.annotations.items()
        if head_of(annotation) not in ("ClassVar", "KW_ONLY")
    }


def head_of(annotation: cst.BaseExpression) -> str:
    """Return the last word of an annotation, before its brackets."""
    head = annotation.value if isinstance(annotation, cst.Subscript) else annotation
    return (dotted_name(head) or "").rpartition(".")[2]


def is_taken_as_recent(name: str) -> bool:
    """Whether a dotted name is in the package that is assumed to be of a recent release."""
    return name.partition(".")[0] == "torch"


def is_stock_definition(value: Value) -> bool:
    """Whether it is a function, a class or a module of torch, by its name, and so no setting."""
    return type(value) is External and _DEFINITION.fullmatch(value.name) is not None
