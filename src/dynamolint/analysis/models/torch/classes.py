"""What torch's classes mean as bases, in annotations and in `isinstance`."""

from __future__ import annotations

from collections.abc import Callable

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import defining_class, library_name
from dynamolint.analysis.domain.tensor_facts import WEIGHT
from dynamolint.analysis.domain.tensors import TENSOR, Array, Tensor
from dynamolint.analysis.domain.values import SHAPE, Class, External, Modelled, Opaque, Value
from dynamolint.analysis.domain.wrappers import MODULE, Compiled
from dynamolint.analysis.interpreter.type_tests import DISJOINT
from dynamolint.analysis.models.registry import CLASSES, DESCRIBERS, with_declared_bases
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.analysis.models.torch.tables.names import (
    MODULE_SERIES,
    MODULE_TABLES,
    is_module_class,
)

_PLAIN_BASES = ("builtins.", "abc.", "typing.", "collections.", "enum.", "torch.autograd.")
_PROMISED: dict[str, Value] = {
    "numpy.ndarray": Array(),
    "torch.BoolTensor": Tensor("bool"),
    "torch.FloatTensor": TENSOR,
    "torch.IntTensor": TENSOR,
    "torch.LongTensor": TENSOR,
    "torch.Size": SHAPE,
    "torch.Tensor": TENSOR,
    "torch.nn.Parameter": WEIGHT,
}
_SHAPED = frozenset({"Float", "Int", "Shaped", "Num", "Float32", "Int64", "Integer"})
_TYPED_OBJECTS = ("torch.optim.", "torch.Generator", "logging.Logger")
_DISJOINT = DISJOINT | {"torch.Tensor", MODULE, "numpy.ndarray", "torch.nn.Parameter"}


def describe(cls: Class) -> None:
    """A class with a `forward` is taken for a module if one of its bases cannot be read."""
    bases = with_declared_bases(cls.external_bases)
    cls.base = next((base for base in bases if base in CLASSES), "")
    has_unknown_base = any(not base.startswith(_PLAIN_BASES) for base in bases)
    if any(map(is_module_class, bases)) or (has_unknown_base and defining_class(cls, "forward")):
        cls.base, cls.main_method = MODULE, "forward"
    if MODULE_SERIES.intersection(bases):
        cls.holds = "list"
    elif MODULE_TABLES.intersection(bases):
        cls.holds = "dict"
    for describer in DESCRIBERS if cls.definition else ():
        describer(cls)


def instance_of(frame: Frame, cls: Value) -> Value | None:
    """Return the value that an annotation with this class promises."""
    if isinstance(cls, Class) and "torch.Tensor" in cls.external_bases:
        return TENSOR
    name = library_name(cls) or ""
    if name == MODULE:
        return Opaque(frame.run.timeline.tick(), base=MODULE)
    return frame.unknown(made_by=name) if name.startswith(_TYPED_OBJECTS) else _PROMISED.get(name)


def generic(head: str, first: Callable[[], Value]) -> Value | None:
    """Return what an annotation in the style of jaxtyping promises."""
    return Tensor("bool") if head == "Bool" else first() if head in _SHAPED else None


def is_instance(value: Modelled, cls: Value) -> bool | None:
    """Answer `isinstance` for a tensor or a compiled object."""
    name = library_name(cls)
    if isinstance(value, Compiled):
        is_wrapper = name is not None and name.endswith((".OptimizedModule", MODULE))
        return True if is_wrapper and is_module(value) else None
    if not isinstance(value, Tensor) or value.is_guess or name == "torch.nn.Parameter":
        return None
    if isinstance(cls, Class) and cls.definition is not None:
        return None if "torch.Tensor" in cls.external_bases else False
    return name == "torch.Tensor" if name in _DISJOINT else None


def rules_out(bases: tuple[str, ...], name: str) -> bool:
    """Whether what has only these bases without source is no instance of the named class."""
    is_plain = name in _DISJOINT or (is_module_class(name) and bases in ((), (MODULE,)))
    return is_plain and all(map(is_module_class, bases))


def tested_class(function: str) -> Value | None:
    """Return the class that a function of one argument tests for."""
    return External("torch.Tensor") if function == "torch.is_tensor" else None
