"""Accelerate, whose `prepare` compiles each model if the accelerator has a Dynamo backend."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_none, is_unknown, join_all, truth
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    STR,
    TRUE,
    UNKNOWN,
    Arguments,
    Constant,
    External,
    Instance,
    Opaque,
    Switch,
    Value,
)
from dynamolint.analysis.domain.wrappers import COMPILES, Compiled
from dynamolint.analysis.models.frameworks.accelerate_regions import ORIGINAL, by_regions
from dynamolint.analysis.models.frameworks.launchers import is_mentioned, kept_wrapper
from dynamolint.analysis.models.registry import (
    Call,
    attribute_models,
    library_classes,
    models,
    renames,
)
from dynamolint.analysis.models.torch.compiling import COMPILE_OPTIONS
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.analysis.syntax.launches import backends_in, launches
from dynamolint.project.root import is_test

ROOT_WORDS = (
    "dynamo_backend",
    "dynamo_plugin",
    "TorchDynamoPlugin",
    "compile_regions",
    "ACCELERATE_DYNAMO_BACKEND",
)

_ACCELERATOR = "accelerate.Accelerator"
_DEFAULT_BACKEND = "ACCELERATE_DYNAMO_BACKEND"
_SETTING = re.compile(rf"""(?:environ\[|setdefault\(|putenv\()["']{_DEFAULT_BACKEND}""")
_PLUGIN = "accelerate.TorchDynamoPlugin"
_REGIONAL = "use_regional_compilation"
_SETTINGS = ("backend", "mode", "fullgraph", "dynamic", "options", "disable", _REGIONAL)
_SWITCHES = ("dynamo_backend", "dynamo_plugin")
_LOADERS = (".from_pretrained", ".from_config")

renames(r"accelerate(?:\.[a-z_]+)+\.([A-Z]\w+|compile_regions|extract_model\w+)", r"accelerate.\1")
library_classes("accelerate", "Accelerator TorchDynamoPlugin")


def set_default_backend(call: Call, backend: Value) -> None:
    """Note that later accelerators may find this backend in the environment."""
    run, switch = call.frame.run, Switch(join_all([NONE, backend]), call.frame.site(call.node))
    run.switches = {**run.switches, _DEFAULT_BACKEND: switch}
    run.footprint.lose_track()


def or_from_environment(call: Call, backend: Value) -> Value:
    """Return a backend, or where it is None, what a launcher or the program may have chosen."""
    if not any(map(is_none, backend.options)):
        return backend
    run, frame = call.frame.run, call.frame
    switch, sources = run.switch(_DEFAULT_BACKEND), run.sources
    names = {name for path in sources.files_with(_DEFAULT_BACKEND) for name in _set_in(call, path)}
    for launch in launches(sources.configs):
        if not launch.programs or not launch.programs.isdisjoint(_running(frame)):
            names |= launch.backends
    chosen = (STR if name.startswith("$") else Constant(name) for name in sorted(names))
    return join_all([backend, switch.value if switch else None, *chosen])


def _set_in(call: Call, path: Path) -> frozenset[str]:
    sources = call.frame.run.sources
    lines = sources.text(path).splitlines() if not is_test(path, sources.project.root) else ()
    return backends_in("\n".join(line for line in lines if _SETTING.search(line)))


def _running(frame: Frame | None) -> Iterator[str]:
    while frame is not None:
        frame.run.footprint.lose_track()
        yield frame.source.path.stem
        frame = frame.caller


def compiled(call: Call, label: str, model: Value, settings: Mapping[str, Value]) -> Value:
    """Return what Accelerate makes of a model, under the settings of a Dynamo plugin."""
    given = list(map(_backend, settings.get("backend", NONE).options))
    backends = [backend for backend in given if not is_none(backend)]
    plain = [one for one in model.options if not isinstance(one, Compiled) and not is_none(one)]
    if not backends or not plain:
        return model
    options = {k: v for k, v in settings.items() if k in COMPILE_OPTIONS and not is_none(v)}
    options["backend"] = join_all(backends)
    wrap = partial(kept_wrapper, call, label, options)
    is_regional = truth(settings.get(_REGIONAL, FALSE))
    made = by_regions(call, wrap, join_all(plain)) if is_regional else wrap(join_all(plain))
    is_sure = all(isinstance(one, Constant) and not is_none(one) for one in given)
    return join_all([made, *(one for one in model.options if not is_sure or one not in plain)])


def _backend(value: Value) -> Value:
    """Return torch's name for a string or a member of `DynamoBackend`, or None for `no`."""
    name = value.name.rpartition(".")[2] if isinstance(value, External) else constant_of(value)
    if not isinstance(name, str):
        return value
    return NONE if name.lower() == "no" else Constant(name.lower())


@models(_PLUGIN, "__init__")
def _initialise_plugin(call: Call) -> Value:
    for position, name in enumerate(_SETTINGS):
        unset = UNKNOWN if call.arguments.more_keywords and name == "backend" else NONE
        value = call.arguments.get(position, name) or unset
        call.machine.set(call.receiver or UNKNOWN, name, value)
    return NONE


@models(_ACCELERATOR, "__init__")
def _initialise(call: Call) -> Value:
    accelerator, given = call.receiver or UNKNOWN, call.arguments
    is_open = given.more_keywords and any(is_mentioned(call, word) for word in _SWITCHES)
    own = {"backend": given.keywords.get("dynamo_backend", UNKNOWN if is_open else NONE)}
    plugins = given.keywords.get("dynamo_plugin", NONE).options
    settings = {
        name: join_all(
            own.get(name, NONE) if is_none(one) else call.machine.get(one, name) for one in plugins
        )
        for name in _SETTINGS
    }
    settings["backend"] = or_from_environment(call, settings["backend"])
    for name, value in settings.items():
        call.machine.set(accelerator, f"_dynamo_{name}", value)
    if isinstance(accelerator, Instance):
        call.frame.run.change(accelerator)
        COMPILES.set(accelerator, not is_none(settings["backend"]))
    return NONE


@attribute_models(_ACCELERATOR, " ".join(["_has_model", *(f"_dynamo_{n}" for n in _SETTINGS)]))
def _unset(call: Call) -> Value:
    return NONE


@models(_ACCELERATOR, "prepare prepare_model")
def _prepare(call: Call) -> Value:
    accelerator, machine = call.receiver or UNKNOWN, call.machine
    settings = {name: machine.get(accelerator, f"_dynamo_{name}") for name in _SETTINGS}
    is_single = call.verb == "prepare_model"
    given = [call.argument(0, "model")] if is_single else call.arguments.positional
    more = None if is_single else call.arguments.more_positional
    parts = [*given, more] if more else given
    chosen = [part for part in parts if is_single or any(map(_is_model, part.options))]
    if not chosen and is_none(machine.get(accelerator, "_has_model")):
        # Every accelerator gets a model, and by custom it comes first.
        chosen = [part for part in parts[:1] if any(map(_may_be_model, part.options))]
    if chosen:
        machine.set(accelerator, "_has_model", TRUE)
    label = f"Accelerator.{call.verb}"
    made = [compiled(call, label, part, settings) if part in chosen else part for part in parts]
    if more:
        return call.frame.tuple_of(*made[:-1], rest=made[-1])
    return made[0] if len(made) == 1 else call.frame.tuple_of(*made)


def _is_model(value: Value) -> bool:
    is_loaded = isinstance(value, Opaque) and (value.wraps or value.made_by.endswith(_LOADERS))
    return is_module(value) or bool(is_loaded)


def _may_be_model(value: Value) -> bool:
    maker = value.made_by if isinstance(value, Opaque) else ""
    return is_unknown(value) and not maker.startswith(("torch.optim.", "torch.utils.data."))


@models(_ACCELERATOR, "backward")
def _backward(call: Call) -> Value:
    backward = call.machine.get(call.argument(0, "loss"), "backward")
    return call.machine.call(backward, Arguments([], call.arguments.keywords))


@models(_ACCELERATOR, "unwrap_model")
@models("accelerate", "extract_model_from_parallel")
def _unwrap(call: Call) -> Value:
    """It takes off the distributed wrappers, and by default leaves the compiled one."""
    keeps = truth(call.arguments.get(2, "keep_torch_compile") or TRUE)

    def unwrapped(model: Value) -> Value:
        if isinstance(model, Opaque) and model.wraps is not None:
            return join_all(map(unwrapped, model.wraps.options))
        if isinstance(model, Compiled) and not keeps:
            return join_all(map(unwrapped, model.target.options))
        is_regional = isinstance(model, Instance) and ORIGINAL in model.attributes
        return call.machine.get(model, ORIGINAL) if is_regional and not keeps else model

    return join_all(map(unwrapped, call.argument(0, "model").options))


@models(_ACCELERATOR, "get_state_dict")
def _state_dict(call: Call) -> Value:
    state_dict = call.machine.get(_unwrap(call) or UNKNOWN, "state_dict")
    return call.machine.call(state_dict, Arguments())


@models(_ACCELERATOR, "save")
def _save(call: Call) -> Value:
    return call.machine.call(External("torch.save"), Arguments([call.argument(0, "obj")]))


@models("accelerate", "compile_regions")
def _compile_regions(call: Call) -> Value:
    settings = {"backend": Constant("inductor"), **call.arguments.keywords, _REGIONAL: TRUE}
    return compiled(call, call.verb, call.argument(0, "module"), settings)
