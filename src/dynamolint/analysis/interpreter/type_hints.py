"""The value that an annotation promises."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.interpreter import classes, expressions
from dynamolint.analysis.joins import is_none, is_unknown, join_all
from dynamolint.analysis.kinds import library_name
from dynamolint.analysis.state import Frame
from dynamolint.analysis.tables.names import DICT_CLASSES
from dynamolint.analysis.values import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    PARAMETER,
    SHAPE,
    STR,
    TENSOR,
    UNKNOWN,
    Array,
    Class,
    Either,
    Opaque,
    Table,
    Tensor,
    Value,
)
from dynamolint.project.trees import dotted_name

_PLAIN: dict[str, Value] = {
    "builtins.bool": BOOL,
    "builtins.float": FLOAT,
    "builtins.int": INT,
    "builtins.str": STR,
    "numpy.ndarray": Array(),
    "torch.BoolTensor": Tensor("bool"),
    "torch.FloatTensor": TENSOR,
    "torch.IntTensor": TENSOR,
    "torch.LongTensor": TENSOR,
    "torch.Size": SHAPE,
    "torch.Tensor": TENSOR,
    "torch.nn.Parameter": PARAMETER,
}
_SERIES = frozenset({"list", "List", "Sequence", "Iterable", "Iterator", "Collection"})
_TABLES = frozenset({"dict", "Dict", "Mapping", "MutableMapping", "OrderedDict"})
_SHAPED = frozenset({"Float", "Int", "Shaped", "Num", "Float32", "Int64", "Integer"})
_TYPED_OBJECTS = ("torch.optim.", "torch.Generator", "logging.Logger")


def promised(frame: Frame, node: cst.BaseExpression) -> Value:
    if isinstance(node, cst.SimpleString):
        parsed = frame.source.syntax.quoted(node)
        return promised(frame, parsed) if parsed is not None else UNKNOWN
    if isinstance(node, cst.BinaryOperation):
        return _union([promised(frame, node.left), promised(frame, node.right)])
    if isinstance(node, cst.Subscript):
        return _generic(frame, node)
    if dotted_name(node) is None:
        return UNKNOWN
    named = expressions.evaluate(frame, node)
    return _union([instance_of(frame, option) for option in named.options])


def instance_of(frame: Frame, cls: Value) -> Value:
    if isinstance(cls, Class) and cls.definition is not None:
        return TENSOR if "torch.Tensor" in cls.external_bases else classes.unseen(frame, cls)
    name = library_name(cls) or ""
    if name == "torch.nn.Module":
        return Opaque(frame.run.tick(), is_module=True)
    if isinstance(cls, Class):
        return classes.unseen(frame, cls)
    if name.startswith(_TYPED_OBJECTS):
        return frame.unknown(made_by=name)
    if name in ("builtins.list", "builtins.tuple"):
        return frame.list_of(rest=UNKNOWN)
    if name in DICT_CLASSES:
        return Table(frame.run.tick(), {}, UNKNOWN)
    return NONE if is_none(cls) else _PLAIN.get(name, UNKNOWN)


def _union(members: list[Value]) -> Value:
    """What may be a tensor or may be something else is not known to be either."""
    options = join_all(members).options
    given = [option for option in options if not is_none(option)]
    has_data = any(isinstance(option, Tensor | Array) for option in given)
    if len(given) > 1 and (has_data or any(map(is_unknown, given))):
        return UNKNOWN if len(given) == len(options) else Either((NONE, UNKNOWN))
    return join_all(options)


def _generic(frame: Frame, node: cst.Subscript) -> Value:
    head = (dotted_name(node.value) or "").rpartition(".")[2]
    written = [part.slice.value for part in node.slice if isinstance(part.slice, cst.Index)]
    if head in ("Callable", "type", "Type") or not written:
        return UNKNOWN
    if head == "Literal":
        return join_all(expressions.evaluate(frame, part) for part in written)
    if head in ("Annotated", "Final", "ClassVar") or head in _SHAPED:
        return promised(frame, written[0])
    if head == "Bool":
        return Tensor("bool")
    parts = [promised(frame, part) for part in written]
    if head in ("Optional", "Union"):
        return _union([*parts, NONE] if head == "Optional" else parts)
    if head in ("tuple", "Tuple"):
        is_open = len(parts) == 1 or isinstance(written[-1], cst.Ellipsis)
        return frame.tuple_of(rest=parts[0]) if is_open else frame.tuple_of(*parts)
    if head in _SERIES:
        return frame.list_of(rest=parts[0])
    if head in _TABLES:
        return Table(frame.run.tick(), {}, parts[-1])
    return promised(frame, node.value)


def refined(frame: Frame, value: Value, annotation: cst.Annotation | None) -> Value:
    """Replace what is unknown about `value` by what its annotation promises."""
    if annotation is None or not any(map(_says_nothing, value.options)):
        return value
    known = promised(frame, annotation.annotation)
    if all(is_unknown(option) or is_none(option) for option in known.options):
        for option in value.options:
            if isinstance(option, Opaque) and isinstance(known, Opaque):
                option.is_module |= known.is_module
                option.made_by = option.made_by or known.made_by
        return known if value is UNKNOWN else value
    return join_all(known if _says_nothing(option) else option for option in value.options)


def _says_nothing(value: Value) -> bool:
    if isinstance(value, Opaque):
        if value.made_by.startswith("logging."):
            return False
        return not (value.hooks or value.compiled or value.is_written or value.wraps)
    return value is UNKNOWN
