"""What `isinstance` answers."""

from __future__ import annotations

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import agreed, join_all
from dynamolint.analysis.domain.kinds import DICT_CLASSES, library_name
from dynamolint.analysis.domain.machine import Models
from dynamolint.analysis.domain.values import (
    Class,
    Constant,
    EnumMember,
    Function,
    Instance,
    Modelled,
    Partial,
    Scalar,
    Series,
    Slice,
    Table,
    Value,
)
from dynamolint.analysis.domain.versions import is_parsed
from dynamolint.analysis.interpreter import exactness, type_hints

_PYTHON_KINDS = {
    "bool": {"builtins.bool", "builtins.int"},
    "int": {"builtins.int"},
    "float": {"builtins.float"},
    "str": {"builtins.str"},
    "NoneType": set(),
}
_CALLABLE_KINDS = frozenset({"builtins.type", "types.FunctionType", "functools.partial"})
_SEQUENCES = {"builtins.str", "builtins.list", "builtins.tuple", "builtins.iterator"}
_PROTOCOLS = {
    f"{package}.{name}": members
    for package in ("collections.abc", "typing")
    for name, members in {
        "Callable": _CALLABLE_KINDS,
        "Iterable": {*_SEQUENCES, "builtins.set", "builtins.dict"},
        "Mapping": {"builtins.dict"},
        "Sequence": _SEQUENCES,
    }.items()
}
DISJOINT = frozenset(
    f"builtins.{name}"
    for name in ("bool", "int", "float", "str", "list", "tuple", "set", "dict", "slice")
)
"""No value is an instance of one of these without that being known."""


def classes_in(wanted: Value) -> list[Value]:
    """Return the classes in the second argument of `isinstance`."""
    if isinstance(wanted, Series) and wanted.rest is None:
        return [option for item in wanted.items for option in item.options]
    return list(wanted.options)


def is_instance(frame: Frame, value: Value, wanted: Value) -> bool | None:
    """Return the answer, or None if it may be either."""

    def of_option(option: Value) -> bool | None:
        if type(option) is Scalar and option.kind == "int" and exactness.is_trusted(frame):
            option = Constant(0)
        verdicts = [_is_of_class(frame.run.models, option, cls) for cls in classes_in(wanted)]
        return True if True in verdicts else agreed(verdicts)

    return agreed(map(of_option, value.options))


def typical_instance(frame: Frame, wanted: Value) -> Value | None:
    """Return what an unknown value is once it has passed the test."""
    return join_all(type_hints.instance_of(frame, cls) for cls in classes_in(wanted))


def _is_of_class(models: Models, value: Value, cls: Value) -> bool | None:
    name = library_name(cls)
    if isinstance(value, Instance):
        return _is_instance_of(models, value, cls, name)
    if isinstance(value, Constant) and isinstance(value.value, EnumMember):
        return cls in value.value.cls.ancestors if isinstance(cls, Class) else None
    if isinstance(value, Modelled):
        return models.is_instance(value, cls)
    kinds = _python_classes(value)
    if kinds is None:
        return None
    if isinstance(cls, Class) and cls.definition is not None:
        return False
    if name in _PROTOCOLS:
        return not kinds.isdisjoint(_PROTOCOLS[name])
    if name in _CALLABLE_KINDS:
        return name in kinds
    return True if name in kinds else False if models.rules_out((), name or "") else None


def _python_classes(value: Value) -> set[str] | None:
    if isinstance(value, Constant):
        return _PYTHON_KINDS.get(type(value.value).__name__)
    if is_parsed(value):
        return {"packaging.version.Version"}
    if isinstance(value, Scalar):
        return _PYTHON_KINDS.get(value.kind) if value.kind == "str" or value.varies else None
    if isinstance(value, Slice):
        return {"builtins.slice"}
    if isinstance(value, Series):
        return {f"builtins.{value.kind}"} if value.items else None
    if isinstance(value, Table):
        return {"builtins.dict"}
    if isinstance(value, Class):
        return None if value.metaclass else {"builtins.type"}
    if isinstance(value, Partial) and isinstance(value.function, Class | Function):
        return {"functools.partial"}
    return {"types.FunctionType"} if isinstance(value, Function) else None


def _is_instance_of(models: Models, value: Instance, cls: Value, name: str | None) -> bool | None:
    bases = value.cls.external_bases
    if name is None:
        if not isinstance(cls, Class):
            return None
        if cls in value.cls.ancestors:
            return True
        return None if value.is_unseen and value.cls in cls.ancestors else False
    if name in bases or name == value.known_base:
        return True
    if name == "builtins.dict" and DICT_CLASSES.intersection(bases):
        return True
    return False if models.rules_out(bases, name) else None
