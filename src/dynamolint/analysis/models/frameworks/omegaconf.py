"""OmegaConf: loading, making and merging configs."""

from __future__ import annotations

from functools import reduce

from dynamolint.analysis.domain.joins import constant_of, is_unknown, join_all
from dynamolint.analysis.domain.values import Class, Constant, Instance, Value
from dynamolint.analysis.models.configs import naming
from dynamolint.analysis.models.configs.interpolation import resolved
from dynamolint.analysis.models.configs.sections import Builder, entries_of
from dynamolint.analysis.models.registry import Call, models, renames
from dynamolint.project.data_files import JSON, YAML

renames(r"omegaconf\.(?:omegaconf|dictconfig)\.(OmegaConf|DictConfig)", r"omegaconf.\1")


def _known(value: Value | None) -> list[Value]:
    return [one for one in (value.options if value else ()) if entries_of(one) is not None]


def _schema(call: Call, value: Value) -> Value | None:
    """Return a config of a dataclass's shape, unless files may name classes in it."""
    cls = value.cls if isinstance(value, Instance) else value
    if not (isinstance(cls, Class) and cls.is_record and cls.definition is not None):
        return None
    has_targets = call.frame.run.sources.configs.may_set(("_target_",), YAML)
    return None if has_targets else call.machine.unseen(cls)


@models("omegaconf.OmegaConf", "load")
def _load(call: Call) -> Value | None:
    found, is_named = naming.loaded(call, YAML + JSON, may_guess=True)
    builder = Builder(call.frame, has_attributes=True, is_open=not is_named)
    return builder.from_data([resolved(data) for data in found]) if found else None


@models("omegaconf", "DictConfig")
@models("omegaconf.OmegaConf", "create structured to_container to_object")
def _convert(call: Call) -> Value | None:
    given = next(iter(call.arguments.values()), None)
    if given and call.verb != "to_container" and (schema := _schema(call, given)):
        return schema
    builder = Builder(call.frame, has_attributes=not call.verb.startswith("to_"))
    return builder.copy(given) if given and _known(given) else None


@models("omegaconf.OmegaConf", "merge unsafe_merge")
def _merge(call: Call) -> Value | None:
    """What is not known, such as the command line, is taken to replace no class path."""
    given = [*call.arguments.positional, *filter(None, [call.arguments.more_positional])]
    known = [join_all(options) for options in map(_known, given) if options]
    schema = _schema(call, given[0]) if given else None
    if schema or not known:
        return schema
    is_open = any(is_unknown(one) for value in given for one in value.options)
    builder = Builder(call.frame, has_attributes=True, is_open=is_open)
    return reduce(builder.merge, map(builder.copy, known))


@models("omegaconf.OmegaConf", "select")
def _select(call: Call) -> Value | None:
    path = constant_of(call.argument(1, "key"))
    if not (isinstance(path, str) and _known(call.argument(0))):
        return None
    return reduce(call.machine.item, map(Constant, path.split(".")), call.argument(0))
