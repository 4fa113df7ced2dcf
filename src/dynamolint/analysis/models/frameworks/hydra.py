"""Hydra: the config that `main` and `compose` put together, and what `instantiate` builds."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_none, is_unknown, join_all, truth
from dynamolint.analysis.domain.kinds import fields_of
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    Decorator,
    Instance,
    Module,
    Partial,
    Series,
    Value,
)
from dynamolint.analysis.models import library_registries as registries
from dynamolint.analysis.models.configs import composition, naming, targets
from dynamolint.analysis.models.configs.interpolation import resolved
from dynamolint.analysis.models.configs.sections import Builder, entries_of, is_class_path, is_open
from dynamolint.analysis.models.registry import Call, models, renames
from dynamolint.project.data_files import YAML
from dynamolint.project.project import absolute

# A class that compiles its own parts is built by no code that names it.
ROOT_WORDS = ("hydra",)

renames(r"hydra\.experimental\.(\w+)", r"hydra.\1")

_STORE = "hydra.core.config_store.ConfigStore.instance()"
_FOLDER = "the folder that Hydra was initialised with"


def _folder_of(call: Call) -> Path | None:
    """A relative path starts at the file that names it."""
    name = "config_dir" if call.verb == "initialize_config_dir" else "config_path"
    given = constant_of(call.arguments.get(0, name) or NONE, UNKNOWN)
    if isinstance(given, str | None):
        return absolute(call.frame.source.path.parent / (given or ""))
    return next(reversed(naming.paths_at(call, 0, name)), None)


def _primary(frame: Frame, folder: Path | None, name: object) -> tuple[Path, list[str]]:
    """Return the folder and the names of the configs that may be the primary one."""
    configs = frame.run.sources.configs
    if not isinstance(name, str):  # it is left to the command line
        return folder or Path(), [p.name for p in configs.listed(YAML) if p.parent == folder]
    if folder is None:
        endings = tuple(f"/{name}{suffix}" for suffix in ("", *YAML))
        files = [path for path in configs.listed(YAML) if path.as_posix().endswith(endings)]
        files = naming.nearest(frame, files)
        return (files[0].parents[name.count("/")], [name]) if len(files) == 1 else (Path(), [])
    return folder, [name]


def _config(frame: Frame, found: list[object]) -> Value:
    found = [resolved(data) for data in found if data]
    return Builder(frame, has_attributes=True).from_data(found) if found else frame.unknown()


def _any_config(frame: Frame, folder: Path | None, name: object) -> Value:
    folder, names = _primary(frame, folder, name)
    configs = frame.run.sources.configs
    return _config(frame, [d for one in names for d in composition.variants(configs, folder, one)])


@models("hydra", "main")
def _main(call: Call) -> Value:
    name = constant_of(call.argument(1, "config_name"))

    def decorate(_frame: Frame, _node: cst.CSTNode, task: Value) -> Value:
        def run(frame: Frame, node: cst.CSTNode, config: Value) -> Value:
            here = replace(call, frame=frame, node=node)
            if is_unknown(config) or is_none(config):
                config = _any_config(frame, _folder_of(call), name)
                config = _with_stored(here, name, config)
            return here.machine.call(task, Arguments([config]))

        return Decorator(run)

    return Decorator(decorate)


@models(_STORE, "store")
def _store(call: Call) -> Value:
    name, group = (constant_of(call.argument(*at)) for at in ((0, "name"), (2, "group")))
    key = Constant(f"{group or ''}/{name}")
    registries.register(call, registries.table_of(call, _STORE), call.argument(1, "node"), [key])
    return NONE


def _with_stored(call: Call, name: object, config: Value) -> Value:
    """Where no file is the primary config, a stored one is, with any stored option of a group."""
    run = call.frame.run
    if not is_unknown(config) or not run.sources.files_with("ConfigStore"):
        return config
    table = registries.table_of(call, _STORE)
    primary = registries.registered(call, table, Constant(f"/{name}"), "store")
    entries = entries_of(_as_section(call, primary, 0)) if primary else None
    if entries is None:
        return config
    groups: dict[str, list[Value]] = {}
    for key, node in [*table.entries.items()]:
        groups.setdefault(str(key).rpartition("/")[0], []).append(node)
    for group in filter(str.isidentifier, groups):
        entries[group] = join_all(_as_section(call, node, 0) for node in groups[group])
    builder = Builder(call.frame, has_attributes=True)
    return builder.copy(builder.mapping(entries))


def _as_section(call: Call, value: Value, depth: int) -> Value:
    """Return a dataclass, or an instance of one, as the config that it stands for."""
    if isinstance(value, Class) and value.is_record and not depth:
        value = call.machine.call(value, Arguments())
    names = fields_of(value.cls) if isinstance(value, Instance) else ()
    if not names or depth > policy.CONFIG_DEPTH:
        return value
    entries = {one: _as_section(call, call.machine.get(value, one), depth + 1) for one in names}
    return Builder(call.frame, has_attributes=True).mapping(entries)


@models("hydra", "initialize_config_module")
def _initialize_module(call: Call) -> None:
    package = call.machine.imported(str(constant_of(call.argument(0, "config_module"), "?")))
    if isinstance(package, Module):
        folder = package.path.parent if package.source else package.path
        call.frame.run.imports.answers[_FOLDER] = Constant(folder)
        call.frame.run.revise(_FOLDER)


@models("hydra", "initialize initialize_config_dir")
def _initialize(call: Call) -> None:
    call.frame.run.imports.answers[_FOLDER] = Constant(_folder_of(call))
    call.frame.run.revise(_FOLDER)


@models("hydra", "compose")
def _compose(call: Call) -> Value:
    frame, name = call.frame, constant_of(call.argument(0, "config_name"))
    frame.run.consult(_FOLDER)
    known = constant_of(frame.run.imports.answers.get(_FOLDER))
    folder = known if isinstance(known, Path) else None
    listed = call.machine.iterate(call.arguments.get(1, "overrides") or frame.tuple_of())
    overrides = [constant_of(item) for item in listed.items]
    if listed.rest is not None or None in overrides:
        return _any_config(frame, folder, name)
    folder, names = _primary(frame, folder, name)
    choices = dict(str(one).lstrip("+").partition("=")[::2] for one in overrides)
    configs = frame.run.sources.configs
    found = [composition.Composition(configs, folder, one, choices).data for one in names]
    for key, text in choices.items():
        if is_class_path(text):
            changed = composition.placed(text, tuple(key.split(".")))
            found = [composition.merged(data, changed) for data in found]
    return _config(frame, found)


@models("hydra.utils", "get_class get_method get_static_method get_object")
def _locate(call: Call) -> Value | None:
    return targets.located(call, call.argument(0, "path"))


@models("hydra.utils", "instantiate call")
def _instantiate(call: Call) -> Value | None:
    config = join_all(_as_section(call, one, 0) for one in call.argument(0, "config").options)
    if not any(entries_of(one) or isinstance(one, Series) for one in config.options):
        keys = targets.keys_to(config, naming.written_argument(call.node, 0, "config"))
        found = targets.sections_at(call, keys, "_target_")
        if not found:
            return None
        config = Builder(call.frame, has_attributes=True, is_open=True).from_data(found)
    keywords = {key: value for key, value in call.arguments.keywords.items() if key != "config"}
    given = replace(call.arguments, positional=call.arguments.positional[1:], keywords=keywords)
    return _built(call, config, given, 0)


def _built(call: Call, config: Value, given: Arguments, depth: int) -> Value:
    """Return what a part of a config becomes, with the arguments of the call laid over it."""
    frame = call.frame
    if depth > policy.CONFIG_DEPTH:
        return UNKNOWN
    if len(config.options) > 1:
        with frame.run.timeline.perhaps():
            return join_all([_built(call, one, given, depth) for one in config.options])

    def part(value: Value) -> Value:
        return _built(call, value, Arguments(), depth + 1)

    if type(config) is Series and config.kind == "list":
        return frame.list_of(*map(part, config.items), rest=config.rest and part(config.rest))
    entries = None if config.known_base else entries_of(config)
    if entries is None:
        return config
    builder = Builder(frame, has_attributes=True)
    for key, value in given.keywords.items():
        entries[key] = builder.merge(entries.get(key, NONE), value)
    target = entries.pop("_target_", None)
    is_partial = truth(entries.pop("_partial_", FALSE))
    entries.pop("_convert_", None)
    if truth(entries.pop("_recursive_", TRUE)) is not False:
        entries = {key: part(value) for key, value in entries.items()}
    if target is None:
        return builder.mapping(entries, is_open=is_open(config))
    listed = call.machine.iterate(entries.pop("_args_", frame.tuple_of()))
    arguments = Arguments(
        given.positional or list(listed.items),
        {key: value for key, value in entries.items() if isinstance(key, str)},
        given.more_positional or listed.rest,
        given.more_keywords or is_open(config),
    )
    callee = targets.located(call, target) or target
    return Partial(callee, arguments) if is_partial else call.machine.call(callee, arguments)
