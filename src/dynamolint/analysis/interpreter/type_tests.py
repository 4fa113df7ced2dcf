"""What `isinstance` answers."""

from __future__ import annotations

from dynamolint.analysis.interpreter import type_hints
from dynamolint.analysis.joins import agreed, join_all
from dynamolint.analysis.kinds import is_module, library_name
from dynamolint.analysis.state import Frame
from dynamolint.analysis.tables.names import DICT_CLASSES, is_module_class
from dynamolint.analysis.values import (
    TENSOR,
    Class,
    Compiled,
    Constant,
    EnumMember,
    Function,
    Instance,
    Scalar,
    Series,
    Table,
    Tensor,
    Value,
)

_PYTHON_KINDS = {
    "bool": {"builtins.bool", "builtins.int"},
    "int": {"builtins.int"},
    "float": {"builtins.float"},
    "str": {"builtins.str"},
    "NoneType": set(),
}
_DISJOINT = frozenset(
    {"torch.Tensor", "torch.nn.Module", "numpy.ndarray", "builtins.dict", "torch.nn.Parameter"}
    | {f"builtins.{name}" for name in ("bool", "int", "float", "str", "list", "tuple", "set")}
)


def classes_in(wanted: Value) -> list[Value]:
    if isinstance(wanted, Series) and wanted.rest is None:
        return [option for item in wanted.items for option in item.options]
    return list(wanted.options)


def is_instance(value: Value, wanted: Value) -> bool | None:
    def of_option(option: Value) -> bool | None:
        verdicts = [_is_of_class(option, cls) for cls in classes_in(wanted)]
        return True if True in verdicts else agreed(verdicts)

    return agreed(map(of_option, value.options))


def typical_instance(frame: Frame, wanted: Value) -> Value | None:
    return join_all(type_hints.instance_of(frame, cls) for cls in classes_in(wanted))


def _is_of_class(value: Value, cls: Value) -> bool | None:
    name = library_name(cls)
    if isinstance(value, Instance):
        return _is_instance_of(value, cls, name)
    if isinstance(value, Constant) and isinstance(value.value, EnumMember):
        return cls in value.value.cls.ancestors if isinstance(cls, Class) else None
    if isinstance(value, Compiled):
        is_wrapper = name is not None and name.endswith((".OptimizedModule", "torch.nn.Module"))
        return True if is_wrapper and is_module(value) else None
    if isinstance(value, Tensor):
        # A tensor that is known only from an annotation or from its use may be something else.
        if value == TENSOR or name == "torch.nn.Parameter":
            return None
        if isinstance(cls, Class) and cls.definition is not None:
            return None if "torch.Tensor" in cls.external_bases else False
        return name == "torch.Tensor" if name in _DISJOINT else None
    kinds = _python_classes(value)
    if kinds is None:
        return None
    if isinstance(cls, Class) and cls.definition is not None:
        return False
    return True if name in kinds else False if name in _DISJOINT else None


def _python_classes(value: Value) -> set[str] | None:
    if isinstance(value, Constant):
        return _PYTHON_KINDS.get(type(value.value).__name__)
    if isinstance(value, Scalar):
        return _PYTHON_KINDS.get(value.kind) if value.kind == "str" or value.varies else None
    if isinstance(value, Series):
        return {f"builtins.{value.kind}"} if value.items else None
    if isinstance(value, Table):
        return {"builtins.dict"}
    return set() if isinstance(value, Function) else None


def _is_instance_of(value: Instance, cls: Value, name: str | None) -> bool | None:
    bases = value.cls.external_bases
    if name is None:
        if not isinstance(cls, Class):
            return None
        if cls in value.cls.ancestors:
            return True
        return None if value.is_unseen and value.cls in cls.ancestors else False
    if name in bases or (name == "torch.nn.Module" and is_module(value)):
        return True
    if name == "builtins.dict" and DICT_CLASSES.intersection(bases):
        return True
    is_readable = all(is_module_class(base) for base in bases)
    is_plain = name in _DISJOINT or (is_module_class(name) and bases in ((), ("torch.nn.Module",)))
    return False if is_readable and is_plain else None
