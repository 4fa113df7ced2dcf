"""The value that an annotation promises."""

from __future__ import annotations

from functools import partial

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_none, is_unknown, join_all, mapped
from dynamolint.analysis.domain.kinds import DICT_CLASSES, library_name
from dynamolint.analysis.domain.values import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    STR,
    UNKNOWN,
    Class,
    Data,
    Either,
    Function,
    Opaque,
    Scope,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import attributes, classes, expressions
from dynamolint.project.trees import dotted_name

_PLAIN: dict[str, Value] = {
    "builtins.bool": BOOL,
    "builtins.float": FLOAT,
    "builtins.int": INT,
    "builtins.str": STR,
}
_SERIES = frozenset({"list", "List", "Sequence", "Iterable", "Iterator", "Collection"})
_TABLES = frozenset({"dict", "Dict", "Mapping", "MutableMapping", "OrderedDict"})


def promised(frame: Frame, node: cst.BaseExpression) -> Value:
    """Return a value of the type that an annotation names."""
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
    """Return a typical instance of a class."""
    if known := frame.run.models.instance_of(frame, cls):
        return known
    if isinstance(cls, Class):
        return classes.unseen(frame, cls)
    name = library_name(cls) or ""
    if name in ("builtins.list", "builtins.tuple"):
        return frame.list_of(rest=UNKNOWN)
    if name in DICT_CLASSES:
        return Table(frame.run.timeline.tick(), {}, UNKNOWN)
    return NONE if is_none(cls) else _PLAIN.get(name, UNKNOWN)


def _union(members: list[Value]) -> Value:
    """What may be data or may be something else is not known to be either."""
    options = join_all(members).options
    given = [option for option in options if not is_none(option)]
    has_data = any(isinstance(option, Data) for option in given)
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
    if head in ("Annotated", "Final", "ClassVar"):
        return promised(frame, written[0])
    if known := frame.run.models.generic(head, partial(promised, frame, written[0])):
        return known
    parts = [promised(frame, part) for part in written]
    if head in ("Optional", "Union"):
        return _union([*parts, NONE] if head == "Optional" else parts)
    if head in ("tuple", "Tuple"):
        is_open = len(parts) == 1 or isinstance(written[-1], cst.Ellipsis)
        return frame.tuple_of(rest=parts[0]) if is_open else frame.tuple_of(*parts)
    if head in _SERIES:
        return frame.list_of(rest=parts[0])
    if head in _TABLES:
        return Table(frame.run.timeline.tick(), {}, parts[-1])
    return promised(frame, node.value)


def refined(frame: Frame, value: Value, annotation: cst.Annotation | None) -> Value:
    """Replace what is unknown about `value` by what its annotation promises."""
    if annotation is None or not any(map(_says_nothing, value.options)):
        return value
    known = promised(frame, annotation.annotation)
    if all(is_unknown(option) or is_none(option) for option in known.options):
        for option in value.options:
            if isinstance(option, Opaque) and isinstance(known, Opaque):
                attributes.learn_base(frame, option, known.base)
                if known.made_by and not option.made_by:
                    frame.run.change(option)
                    option.made_by = known.made_by
        return known if value is UNKNOWN else value
    return mapped(value, lambda option: known if _says_nothing(option) else option)


def _says_nothing(value: Value) -> bool:
    if isinstance(value, Opaque):
        if value.made_by.startswith("logging."):
            return False
        return not (value.is_written or value.wraps)
    return value is UNKNOWN


def promised_result(frame: Frame, function: Value, otherwise: Value = UNKNOWN) -> Value:
    """Return what the annotation of a function that is not walked says of its result."""
    if isinstance(function, Function) and isinstance(function.node, cst.FunctionDef):
        inside = Frame(frame.run, function.module, function.source, Scope())
        return refined(inside, otherwise, function.node.returns)
    return otherwise
