"""The `Auto` classes of transformers: its stock models, and those that a project gives them."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of, join_all, options_of, truth
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Instance,
    Module,
    Series,
    Value,
)
from dynamolint.analysis.models.configs.checkpoints import stored_settings
from dynamolint.analysis.models.frameworks import transformers_tables
from dynamolint.analysis.models.frameworks.transformers_configs import (
    is_config_class,
    loaded_config,
)
from dynamolint.analysis.models.frameworks.transformers_source import config_class_of
from dynamolint.analysis.models.library_registries import register, registered, table_of
from dynamolint.analysis.models.registry import Call, families, left_unread, library_classes, models

_AUTO = "transformers.AutoModel"

library_classes("transformers", "AutoConfig")
left_unread(r"transformers\.Auto\w+")
families(rf"(?:{_AUTO}\w*|transformers\.AutoBackbone)\.(\w+)", rf"{_AUTO}.\1")


def _auto_class(call: Call) -> str:
    return call.name.split(".")[-2]


@models(_AUTO, "register")
def _register(call: Call) -> Value:
    table = table_of(call, _auto_class(call))
    config, model = call.argument(0, "config_class"), call.argument(1, "model_class")
    register(call, table, model, [config])
    return NONE


@models(_AUTO, "from_config from_pretrained")
def _load(call: Call) -> Value | None:
    """A config chooses the class. One that is read from a checkpoint may choose a stock model."""
    run, name = call.frame.run, _auto_class(call)
    if run.is_assuming:
        return None
    stock = _stock(call, name)
    if stock or call.frame.source.is_foreign:
        return stock
    table = table_of(call, name)
    if run.sources.files_with(f"{name}.register("):
        registered(call, table, UNKNOWN, name)
    run.consult(table)
    config = call.arguments.get(0 if call.verb == "from_config" else None, "config") or UNKNOWN
    if isinstance(config, Instance) and config.cls in table.entries:
        return _built(call, table.entries[config.cls])
    known = [*table.entries.values(), *_mapped(call, name)]
    classes = options_of(join_all(known), Class)
    if not classes:
        return None
    stock = call.frame.unknown(made_by=call.name)
    return join_all([*(_built(call, cls) for cls in classes), stock])


def _stock(call: Call, name: str) -> Value | None:
    """Return the stock model that a known config chooses, if the library's source is there."""
    given = call.arguments
    config = given.get(0 if call.verb == "from_config" else None, "config") or _load_config(call)
    if not (isinstance(config, Instance) and is_config_class(config.cls)):
        return None
    has_own_code = "auto_map" in config.attributes
    if has_own_code and truth(given.keywords.get("trust_remote_code", FALSE)) is not False:
        return None
    listed = options_of(call.machine.get(config, "architectures"), Series)
    wanted = [constant_of(one) for series in listed for one in series.items]
    model_type = constant_of(call.machine.get(config.cls, "model_type"))
    cls = transformers_tables.model_class(call, name, model_type, wanted)
    if cls is None:
        return None
    own = config_class_of(call, cls)
    parts = options_of(config.attributes.get("text_config"), Instance)
    config = next((part for part in parts if part.cls is own), config)
    keywords = {key: one for key, one in given.keywords.items() if key.endswith("_implementation")}
    verb = "_from_config" if call.verb == "from_config" else call.verb
    return call.machine.call(
        call.machine.get(cls, verb), Arguments([], keywords | {"config": config})
    )


@models("transformers.AutoConfig", "from_pretrained")
def _load_config(call: Call) -> Value | None:
    is_read = isinstance(call.machine.imported("transformers"), Module)
    stored = stored_settings(call) if is_read else None
    cls = stored and transformers_tables.config_class(call, stored.get("model_type"))
    return loaded_config(call, cls, stored) if isinstance(cls, Class) else None


@models("transformers.AutoConfig", "for_model")
def _make_config(call: Call) -> Value | None:
    cls = transformers_tables.config_class(call, constant_of(call.argument(0, "model_type")))
    return cls and call.machine.call(cls, call.arguments.with_positional([]))


def _built(call: Call, cls: Value) -> Value:
    return call.machine.call(call.machine.get(cls, call.verb), call.arguments)


def _mapped(call: Call, name: str) -> list[Value]:
    """Return the classes that `auto_map` names in the `config.json` of a folder of the project."""
    run, found = call.frame.run, []
    configs, path = run.sources.configs, constant_of(call.argument(0))
    if truth(call.arguments.keywords.get("trust_remote_code", FALSE)) is False:
        return []
    files = [one for one in configs.listed((".json",)) if one.name == "config.json"]
    if isinstance(path, str):
        folder = path.rstrip("/").rpartition("/")[2]
        files = [one for one in files if folder in (".", one.parent.name)]
    for file in (one for one in files if "auto_map" in configs.text(one)):
        match configs.data(file):
            case {"auto_map": dict(mapping)} if isinstance(mapping.get(name), str):
                module, _, cls = mapping[name].rpartition("--")[2].rpartition(".")
                if run.sources.is_own(source := file.parent / f"{module}.py"):
                    found.append(call.machine.get(call.machine.module(source), cls))
    return found
