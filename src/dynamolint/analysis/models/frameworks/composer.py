"""Composer, whose trainer compiles the `forward` of its model under `compile_config`."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import is_none, options_of
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Constant,
    Object,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.frameworks.launchers import kept_wrapper
from dynamolint.analysis.models.registry import Call, library_classes, models, renames
from dynamolint.analysis.models.torch.compiling import COMPILE_OPTIONS

ROOT_WORDS = ("compile_config",)

_ADAPTERS = {"composer.ComposerClassifier": "module", "composer.HuggingFaceModel": "model"}
"""The models around another, each with the parameter and attribute for that."""

renames(r"composer(?:\.[a-z_]+)+\.([A-Z]\w+)", r"composer.\1")
library_classes("composer", "Trainer")
library_classes("composer", "ComposerClassifier ComposerModel HuggingFaceModel", MODULE)


@models("composer.Trainer", "__init__")
def _initialise(call: Call) -> Value:
    model, config = call.argument(None, "model"), call.arguments.get(None, "compile_config") or NONE
    escape(call.frame, [model])
    if is_none(config):
        return NONE
    tables = options_of(config, Table)
    options = {str(k): v for one in tables for k, v in one.entries.items() if k in COMPILE_OPTIONS}
    if tables and all(table.rest is None for table in tables):
        options.setdefault("backend", Constant("inductor"))
    # One that is compiled already keeps its own options.
    for module in options_of(call.frame.unknown() if model is UNKNOWN else model, Object):
        forward = call.machine.get(module, "forward")
        wrapper = kept_wrapper(call, "Trainer", options, forward)
        call.machine.set(module, "forward", wrapper)
    return NONE


@models("composer", "ComposerClassifier.__init__ HuggingFaceModel.__init__")
def _initialise_adapter(call: Call) -> Value:
    name = _ADAPTERS[call.name.rpartition(".")[0]]
    call.machine.set(call.receiver or UNKNOWN, name, call.argument(0, name))
    return NONE


@models("composer", "ComposerClassifier.forward HuggingFaceModel.forward")
def _forward(call: Call) -> Value:
    inner = call.machine.get(call.receiver or UNKNOWN, _ADAPTERS[call.name.rpartition(".")[0]])
    return call.machine.call(inner, Arguments.unseen())
