"""jsonargparse's configs, in which `class_path` and `init_args` say what to build."""

from __future__ import annotations

from dynamolint.analysis import policy
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.values import UNKNOWN, Arguments, Series, Value
from dynamolint.analysis.models.configs import naming, targets
from dynamolint.analysis.models.configs.interpolation import resolved, under
from dynamolint.analysis.models.configs.sections import Builder, entries_of
from dynamolint.analysis.models.registry import Call
from dynamolint.project.data_files import YAML

_MARK = "class_path"


def sections(call: Call, *keys: str) -> list[Value]:
    """Return what the project's config files hold under a path of keys, or under a subcommand's."""
    configs, found = call.frame.run.sources.configs, list[object]()
    files = [path for path in configs.listed(YAML) if _MARK in configs.text(path)]
    for path in naming.nearest(call.frame, files)[: policy.CONFIG_VARIANTS]:
        data = resolved(configs.data(path))
        held = (under(data, way) for way in (keys, ("fit", *keys)))
        found += (one for one in held if isinstance(one, dict | list))
    return [*Builder(call.frame, has_attributes=False).from_data(found).options] if found else []


def names_class(section: Value) -> bool:
    """Whether a section says which class it is for."""
    return _MARK in (entries_of(section) or ())


def arguments_in(call: Call, section: Value, depth: int = 0) -> Arguments:
    """Return a section as the arguments of a call, to which a command line may add."""
    entries = (entries_of(section) or {}).items()
    keywords = {str(key): built(call, value, depth + 1) for key, value in entries}
    return Arguments([], keywords, more_keywords=True)


def built(call: Call, value: Value, depth: int = 0) -> Value:
    """Return what a part of a config becomes."""
    if depth > policy.CONFIG_DEPTH:
        return UNKNOWN
    if len(value.options) > 1 and any(map(entries_of, value.options)):
        return join_all(built(call, one, depth) for one in value.options)
    if type(value) is Series:
        items = (built(call, one, depth + 1) for one in value.items)
        return call.frame.list_of(*items, rest=value.rest and built(call, value.rest, depth + 1))
    entries = entries_of(value) or {}
    if _MARK not in entries:
        return value
    given = arguments_in(call, entries.get("init_args", UNKNOWN), depth)
    return call.machine.call(targets.located(call, entries[_MARK]) or UNKNOWN, given)
