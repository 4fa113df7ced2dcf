"""pydantic and dacite, which make each nested dict the class that its field is annotated with."""

from __future__ import annotations

from dynamolint.analysis import policy
from dynamolint.analysis.domain.joins import join_all, options_of
from dynamolint.analysis.domain.values import NONE, Arguments, Class, Instance, Value
from dynamolint.analysis.models.configs.sections import entries_of, is_open
from dynamolint.analysis.models.python.record_classes import take_keywords
from dynamolint.analysis.models.registry import Call, library_classes, models, renames

_MODEL = "pydantic.BaseModel"

renames(r"pydantic(?:\.v1)?(?:\.main)?\.BaseModel", _MODEL)
library_classes("pydantic", "BaseModel")


def _field_class(call: Call, cls: Class, name: str) -> Class | None:
    promised = options_of(call.machine.annotated(cls, name), Instance)
    return promised[0].cls if len(promised) == 1 else None


def _with_classes(call: Call, cls: Class, given: dict[str, Value], depth: int) -> dict[str, Value]:
    converted = dict(given)
    for name, value in given.items() if depth < policy.CONFIG_DEPTH else ():
        if any(map(_is_section, value.options)) and (part := _field_class(call, cls, name)):
            converted[name] = _made(call, part, value, depth + 1)
    return converted


def _is_section(value: Value) -> bool:
    return not value.known_base and entries_of(value) is not None


def _made(call: Call, cls: Class, data: Value, depth: int = 0) -> Value:
    def one(option: Value) -> Value:
        if not _is_section(option):
            return option
        named = {str(key): value for key, value in (entries_of(option) or {}).items()}
        given = _with_classes(call, cls, named, depth)
        return call.machine.call(cls, Arguments([], given, more_keywords=is_open(option)))

    return join_all(map(one, data.options))


@models(_MODEL, "__init__")
def _initialise(call: Call) -> Value:
    model, given = call.receiver, call.arguments
    if isinstance(model, Instance):
        keywords = _with_classes(call, model.cls, given.keywords, 0)
        arguments = Arguments(given.positional, keywords, more_keywords=given.more_keywords)
        take_keywords(call, model, arguments)
    return NONE


@models(_MODEL, "model_validate parse_obj")
@models("dacite", "from_dict")
def _from_dict(call: Call) -> Value | None:
    cls = call.receiver or call.argument(0, "data_class")
    data = call.argument(0, "obj") if call.receiver else call.argument(1, "data")
    if not isinstance(cls, Class):
        return None
    is_known = all(map(_is_section, data.options))
    return _made(call, cls, data) if is_known else call.machine.unseen(cls)
