"""The stock models of diffusers, where its source is read: their configs, and loading them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    Instance,
    Module,
    Value,
)
from dynamolint.analysis.models.configs.checkpoints import as_value, stored_settings
from dynamolint.analysis.models.configs.sections import Builder, entries_of, is_open
from dynamolint.analysis.models.registry import Call, overrides, read_if_present
from dynamolint.analysis.models.torch import training

_CONFIG = "_internal_dict"

read_if_present("diffusers", "Attention")


@overrides("diffusers", "register_to_config")
def _keep_constructor(call: Call) -> Value:
    """The model of `ModelMixin.__init__` keeps the arguments."""
    return call.argument(0, "init")


def add_to_config(call: Call, settings: dict[str, Value]) -> None:
    """Give the receiver a config with these settings, and those that it had."""
    owner = call.receiver
    if isinstance(owner, Instance):
        call.frame.run.footprint.read(owner, _CONFIG, owner.attributes.get(_CONFIG))
        earlier = entries_of(owner.attributes.get(_CONFIG, NONE)) or {}
        config = Builder(call.frame, has_attributes=True).mapping(earlier | settings)
        call.machine.set(owner, _CONFIG, config)


@overrides("diffusers", "ConfigMixin.register_to_config")
def _register(call: Call) -> Value:
    add_to_config(call, call.arguments.keywords)
    return NONE


@overrides("diffusers", "ConfigMixin.__getattr__")
def _no_attribute(call: Call) -> Value:
    """It only serves settings under their deprecated names."""
    return call.frame.unknown(call.receiver, str(constant_of(call.argument(0, "name"))))


@overrides("diffusers", "ConfigMixin.from_config")
def _from_config(call: Call) -> Value:
    config = call.argument(0, "config")
    settings = {str(name): one for name, one in (entries_of(config) or {}).items()}
    given = Arguments([], settings | call.arguments.keywords, more_keywords=is_open(config))
    return call.machine.call(call.receiver or UNKNOWN, given)


def loaded_model(call: Call, cls: Class) -> Value | None:
    """Return the model that `from_pretrained` builds, if its config is on disk."""
    stored = stored_settings(call) if call.verb == "from_pretrained" else None
    if stored is None or call.arguments.more_keywords:
        return None
    settings = {name: as_value(call.frame, one) for name, one in stored.items()}
    model = call.machine.call(cls, Arguments([], settings | call.arguments.keywords))
    training.set_mode(call.frame, model, FALSE)
    return model


def loaded_components(call: Call, names: Iterable[str]) -> dict[str, Value]:
    """Return those parts of a pipeline whose class its index names, and whose source is there."""
    is_read = isinstance(call.machine.imported("diffusers"), Module)
    is_stored = is_read and call.verb == "from_pretrained"
    index = (stored_settings(call, "model_index.json") if is_stored else None) or {}
    found = {}
    for name in names:
        match index.get(name):
            case ["diffusers" | "transformers" as package, str(word)] if word.isidentifier():
                cls = call.machine.imported(f"{package}.{word}")
                if isinstance(cls, Class) and cls.definition is not None:
                    found[name] = _component(call, cls, name)
    return found


def _component(call: Call, cls: Class, folder: str) -> Value:
    wanted = ("pretrained_model_name_or_path", "revision", "cache_dir")
    keywords = {name: one for name, one in call.arguments.keywords.items() if name in wanted}
    given = replace(call.arguments, keywords=keywords | {"subfolder": Constant(folder)})
    return call.machine.call(call.machine.get(cls, "from_pretrained"), given)
