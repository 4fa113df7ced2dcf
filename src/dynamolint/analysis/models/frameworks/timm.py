"""timm: the models that a project registers with it, and its own if their source is there."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of, is_none, join_all
from dynamolint.analysis.domain.values import FALSE, NONE, Arguments, Constant, Module, Value
from dynamolint.analysis.models import library_registries as registries
from dynamolint.analysis.models.registry import Call, models, renames

renames(
    r"timm\.(?:\w+\.)*(register_model|create_model|model_entrypoint|build_model_with_cfg)",
    r"timm.\1",
)

_OF_FACTORY = frozenset(
    {"model_name", "checkpoint_path", "scriptable", "exportable", "no_jit", "cache_dir"}
)
_OF_BUILDER = frozenset(
    {"model_cls", "variant", "model_cfg", "feature_cfg", "kwargs_filter", "default_cfg"}
    | {"cache_dir", "features_only", "pruned"}
)


@models("timm", "register_model")
def _register(call: Call) -> Value:
    return registries.register(call, registries.table_of(call, "timm"), call.argument(0, "fn"), [])


@models("timm", "model_entrypoint")
def _entry_point(call: Call) -> Value | None:
    names = join_all(map(_without_tag, call.argument(0, "model_name").options))
    own = registries.registered(call, registries.table_of(call, "timm"), names, "register_model")
    return own or _stock(call, constant_of(names))


def _stock(call: Call, name: object) -> Value | None:
    """A model's name is that of a function in one of the files of `timm.models`."""
    package = call.machine.imported("timm.models")
    if isinstance(package, Module) and isinstance(name, str):
        for path in call.frame.run.sources.imports.files_in(package.path.parent):
            if f"\ndef {name}(" in call.frame.run.sources.text(path):
                return call.machine.imported(f"timm.models.{path.stem}.{name}")
    return None


def _without_tag(name: Value) -> Value:
    """What follows a dot chooses the weights."""
    text = constant_of(name)
    return Constant(text.partition(".")[0]) if isinstance(text, str) else name


@models("timm", "create_model")
def _create(call: Call) -> Value | None:
    given = call.arguments
    keywords = {k: v for k, v in given.keywords.items() if k not in _OF_FACTORY and not is_none(v)}
    keywords["pretrained"] = given.get(1, "pretrained") or FALSE
    arguments = Arguments([], keywords, more_keywords=given.more_keywords)
    maker = _entry_point(call)
    return maker and registries.build(call, registries.table_of(call, "timm"), maker, arguments)


@models("timm", "build_model_with_cfg")
def _build(call: Call) -> Value:
    given = call.arguments.keywords
    keywords = {
        name: value
        for name, value in given.items()
        if name not in _OF_BUILDER and not name.startswith("pretrained")
    }
    if not is_none(given.get("model_cfg", NONE)):
        keywords["cfg"] = given["model_cfg"]
    arguments = Arguments([], keywords, more_keywords=call.arguments.more_keywords)
    return call.machine.call(call.argument(0, "model_cls"), arguments)
