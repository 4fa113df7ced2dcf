"""The configs of transformers, where their source is read: building them, and loading them."""

from __future__ import annotations

from typing import Any

from dynamolint.analysis.domain.joins import constant_of, overridable
from dynamolint.analysis.domain.kinds import defining_class, fields_of
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    Arguments,
    Class,
    Function,
    Instance,
    Table,
    Value,
)
from dynamolint.analysis.models.configs.checkpoints import as_value, stored_settings
from dynamolint.analysis.models.registry import DESCRIBERS, Call, derives, left_unread, overrides

_BASES = ("PreTrainedConfig", "PretrainedConfig")
_OF_LOADER = frozenset(
    {"pretrained_model_name_or_path", "config", "cache_dir", "revision", "subfolder", "token"}
)
_INSPECTING = ("output_attentions", "output_hidden_states")

left_unread(r"huggingface_hub\.dataclasses\.\w+")


def is_config_class(cls: Value) -> bool:
    """Whether it is a config class whose base has been read."""
    return isinstance(cls, Class) and derives(cls, "transformers", *_BASES)


def _describe(cls: Class) -> None:
    """A config answers to the names in its `attribute_map` too, through `__getattribute__`."""
    owner = defining_class(cls, "attribute_map")
    names = owner.attributes["attribute_map"] if owner and is_config_class(cls) else None
    if isinstance(names, Table):
        cls.aliases = {str(old): str(constant_of(new, old)) for old, new in names.entries.items()}


DESCRIBERS.append(_describe)


@overrides("transformers", "wrap_init_to_accept_kwargs")
def _keep_constructor(call: Call) -> Value:
    """That of a dataclass does the same here."""
    return call.argument(0, "cls")


@overrides("transformers", " ".join(f"{base}.from_pretrained" for base in _BASES))
def _load(call: Call) -> Value:
    return loaded_config(call, call.receiver or NONE, stored_settings(call))


@overrides("transformers", " ".join(f"{base}.to_dict" for base in _BASES))
def _to_dict(call: Call) -> Value | None:
    return _as_dict(call, (call.receiver or NONE,))


def _as_dict(call: Call, outer: tuple[Value, ...]) -> Value | None:
    config, run = outer[-1], call.frame.run
    if not isinstance(config, Instance) or config.is_unseen:
        return None
    run.footprint.lose_track(config.born)
    table = Table(run.timeline.tick(), {}, is_exact=True)
    for name in filter(str.isidentifier, list(config.attributes)):
        held = config.attributes[name]
        is_part = isinstance(held, Instance) and is_config_class(held.cls) and held not in outer
        table.entries[name] = (is_part and _as_dict(call, (*outer, held))) or held
    table.entries["model_type"] = call.machine.get(config.cls, "model_type")
    return table


def loaded_config(call: Call, cls: Value, stored: dict[str, Any] | None) -> Value:
    """Return the config that a call of `from_pretrained` makes of a checkpoint and its keywords."""
    given = {k: v for k, v in call.arguments.keywords.items() if k not in _OF_LOADER}
    if not (isinstance(cls, Class) and is_config_class(cls)):
        config = call.frame.unknown()
        config.attributes.update(dict.fromkeys(_INSPECTING, overridable(FALSE)))
        return config
    if stored is None or call.arguments.more_keywords:
        unknowns = {name: call.frame.unknown() for name in _own_settings(cls)}
        return call.machine.call(cls, Arguments([], {**unknowns, **given}))
    wanted = constant_of(call.machine.get(cls, "model_type"))
    parts = (one for one in (stored, *stored.values()) if isinstance(one, dict))
    settings = next((one for one in parts if one.get("model_type") == wanted), stored)
    values = {name: as_value(call.frame, one) for name, one in settings.items()}
    return call.machine.call(cls, Arguments([], values | given))


def _own_settings(cls: Class) -> list[str]:
    """Those of the base class, such as `output_attentions`, are set by a call and not stored."""
    names = [name for name, owner in fields_of(cls).items() if owner.name not in _BASES]
    for owner in (one for one in cls.ancestors if one.name not in _BASES):
        if isinstance(init := owner.attributes.get("__init__"), Function):
            names += [one.name.value for one in init.source.syntax.function(init.node).named[1:]]
    return names
