"""What a library learns by looking at a function's parameters or a dataclass's fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.kinds import defining_class, fields_of
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Bound,
    Class,
    Constant,
    External,
    Function,
    Instance,
    Scope,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import exactness, expressions
from dynamolint.analysis.models.python.installed import record
from dynamolint.analysis.models.registry import Call, models

KINDS = {
    name: Constant(number)
    for number, name in enumerate(
        (
            "POSITIONAL_ONLY",
            "POSITIONAL_OR_KEYWORD",
            "VAR_POSITIONAL",
            "KEYWORD_ONLY",
            "VAR_KEYWORD",
        )
    )
}
_EMPTY, _MISSING = External("inspect.Parameter.empty"), External("dataclasses.MISSING")


def _parameters(function: Function) -> Iterator[tuple[cst.Param, Value]]:
    listed = function.node.params
    groups: list[Sequence[object]] = [listed.posonly_params, listed.params, [listed.star_arg]]
    groups += [listed.kwonly_params, [listed.star_kwarg]]
    for group, kind in zip(groups, KINDS.values(), strict=True):
        yield from ((one, kind) for one in group if isinstance(one, cst.Param))


@models("inspect", "signature")
def _signature(call: Call) -> Value | None:
    given, run = call.argument(0, "obj"), call.frame.run
    function, seen = given.function if isinstance(given, Bound) else given, set()
    while isinstance(function, Function) and "__wrapped__" in function.attributes:
        seen.add(function)
        function = function.attributes["__wrapped__"]
        if function in seen:
            return None
    if not isinstance(function, Function) or not exactness.is_trusted(call.frame):
        return None
    inside = Frame(run, function.module, function.source, Scope(parent=function.closure))
    table = Table(run.timeline.tick(), {}, is_exact=True)
    for parameter, kind in list(_parameters(function))[isinstance(given, Bound) :]:
        name = parameter.name.value
        default = expressions.evaluate(inside, parameter.default) if parameter.default else _EMPTY
        details = {"name": Constant(name), "kind": kind, "default": default, "empty": _EMPTY}
        table.entries[name] = record(call, "inspect.Parameter", **details, **KINDS)
    return record(call, "inspect.Signature", parameters=table)


@models("dataclasses", "fields")
def _fields(call: Call) -> Value | None:
    given = call.argument(0)
    cls = given.cls if isinstance(given, Instance) else given
    if not isinstance(cls, Class) or not exactness.is_trusted(call.frame) or not fields_of(cls):
        return None

    def described(name: str, owner: Class) -> Value:
        default = call.machine.get(owner, name) if defining_class(owner, name) else _MISSING
        factory = owner.fields[name].factory if name in owner.fields else None
        details = {"default": default, "default_factory": factory or _MISSING, "type": UNKNOWN}
        return record(call, "dataclasses.Field", name=Constant(name), **details)

    return call.frame.tuple_of(*(described(*pair) for pair in fields_of(cls).items()))


@models("object", "__getattribute__")
def _own_attribute(call: Call) -> Value | None:
    name = constant_of(call.argument(0))
    return call.machine.get(call.receiver or UNKNOWN, name) if isinstance(name, str) else None
