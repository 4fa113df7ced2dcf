"""The configs of transformers, where their source is read: building them, and loading them."""

from __future__ import annotations

from typing import Any

from dynamolint.analysis.domain.joins import constant_of, is_none, overridable
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    TRUE,
    Arguments,
    Class,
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
# A call sets these, and a checkpoint hardly ever does.
_USUAL = {"output_attentions": FALSE, "output_hidden_states": FALSE}
_UNSET = {"return_dict": TRUE, "is_causal": NONE, "_attn_implementation": NONE}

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
    if stored is None or not is_config_class(cls) or call.arguments.more_keywords:
        return _unknown_config(call, given)
    wanted = constant_of(call.machine.get(cls, "model_type"))
    parts = (one for one in (stored, *stored.values()) if isinstance(one, dict))
    settings = next((one for one in parts if one.get("model_type") == wanted), stored)
    values = {name: as_value(call.frame, one) for name, one in settings.items()}
    return call.machine.call(cls, Arguments([], values | given))


def _unknown_config(call: Call, given: dict[str, Value]) -> Value:
    config = call.frame.unknown()
    config.attributes.update({name: overridable(usual) for name, usual in _USUAL.items()})
    if call.frame.source.is_foreign or _is_read(call.receiver):
        config.attributes.update({} if call.arguments.more_keywords else _UNSET | _USUAL)
    for name, value in given.items():
        if not is_none(value):
            config.attributes[f"_{name}" if name.endswith("_implementation") else name] = value
    return config


def _is_read(cls: Value | None) -> bool:
    return isinstance(cls, Class) and derives(cls, "transformers", "PreTrainedModel", *_BASES)
