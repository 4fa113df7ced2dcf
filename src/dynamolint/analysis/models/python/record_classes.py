"""`dataclasses`, its kin in other libraries, and named tuples."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.joins import constant_of, is_none, join_all, truth
from dynamolint.analysis.domain.kinds import fields_of
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    VALIDATES,
    Arguments,
    Class,
    Constant,
    Decorator,
    Field,
    Instance,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import classes, overrides, records
from dynamolint.analysis.models.registry import Call, models


@models("dataclasses", "dataclass")
@models("pydantic.dataclasses", "dataclass")
@models("attrs", "define frozen mutable")
@models("attr", "define frozen mutable dataclass")
def _dataclass(call: Call) -> Value:
    def mark(cls: Value) -> Value:
        if isinstance(cls, Class):
            cls.is_record = True
            VALIDATES.set(cls, call.name.startswith("pydantic."))
        return cls

    given = call.arguments.get(0)
    return mark(given) if given else Decorator(lambda frame, node, cls: mark(cls))


@models("dataclasses", "field")
@models("attrs", "field")
@models("attr", "field")
@models("pydantic", "Field")
def _field(call: Call) -> Value:
    named = call.arguments.keywords
    default = call.arguments.get(0, "default")
    return Field(
        None if constant_of(default) is ... else default,
        named.get("default_factory") or named.get("factory"),
        is_parameter=truth(named.get("init", TRUE)) is not False,
        is_keyword_only=truth(named.get("kw_only", FALSE)) is True,
    )


@models("dataclasses", "replace")
@models("copy", "replace")
@models("attrs", "evolve")
@models("attr", "evolve")
@models("list", "_replace")
def _replace(call: Call) -> Value:
    def changed(record: Value) -> Value:
        held = _contents(call, record)
        if held is None or not isinstance(record, Instance):
            return UNKNOWN
        if call.arguments.more_keywords:
            held = {name: overrides.overridden(value) for name, value in held.items()}
        arguments = Arguments([], held | call.arguments.keywords)
        return classes.construct(call.frame, call.node, record.cls, arguments)

    given = call.receiver or call.argument(0)
    return join_all(changed(one) for one in given.options if not is_none(one))


@models("dataclasses", "asdict")
@models("list", "_asdict")
def _as_dict(call: Call) -> Value | None:
    def converted(record: Value, outer: tuple[Value, ...]) -> Value | None:
        held = None if record in outer else _contents(call, record)
        if held is None:
            return None
        if call.verb == "asdict":
            held = {name: converted(one, (*outer, record)) or one for name, one in held.items()}
        return Table(call.frame.run.timeline.tick(), dict(held.items()), is_exact=True)

    return converted(call.receiver or call.argument(0), ())


def _contents(call: Call, record: Value) -> dict[str, Value] | None:
    if not isinstance(record, Instance) or not (names := fields_of(record.cls)):
        return None
    return {name: call.machine.get(record, name) for name in names}


@models("collections", "namedtuple")
def _named_tuple(call: Call) -> Value | None:
    frame, names = call.frame, _field_names(call)
    if names is None:
        return None
    name = str(constant_of(call.argument(0, "typename"), "tuple"))
    cls = Class(
        frame.run.timeline.tick(), name, None, external_bases=(records.NAMED_TUPLE,), is_record=True
    )
    cls.ancestors, cls.annotations = [cls], dict.fromkeys(names, cst.Name("object"))
    given = call.arguments.keywords.get("defaults", NONE)
    defaults = frame.list_of() if is_none(given) else call.machine.iterate(given)
    if defaults.rest is None:
        cls.attributes.update(zip(reversed(names), reversed(defaults.items), strict=False))
    return cls


def _field_names(call: Call) -> list[str] | None:
    given = call.argument(1, "field_names")
    if isinstance(given, Constant):
        return str(given.value).replace(",", " ").split()
    listed = call.machine.iterate(given)
    names = [name for name in map(constant_of, listed.items) if isinstance(name, str)]
    return names if listed.rest is None and len(names) == len(listed.items) else None


@models(*records.GENERATED_INIT.split("."))
def _initialise(call: Call) -> Value:
    record, instance, *given = call.arguments.positional
    if isinstance(record, Class) and isinstance(instance, Instance):
        records.fill(call.frame, call.node, instance, call.arguments.with_positional(given), record)
    return NONE


def take_keywords(call: Call, instance: Instance, arguments: Arguments) -> None:
    """Do what a constructor does that only keeps its keywords as attributes."""
    records.take_keywords(call.frame, instance, arguments)
