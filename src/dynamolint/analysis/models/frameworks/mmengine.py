"""mmengine and mmcv: registries, and the objects that they build from dicts with a `type`."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of, is_none, join_all, options_of
from dynamolint.analysis.domain.kinds import is_callable
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Constant,
    External,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.models import library_registries as registries
from dynamolint.analysis.models.registry import Call, library_classes, models, renames

_PACKAGE = r"mm(?:engine|cv|det|det3d|seg|pretrain|cls|pose|action|ocr|agic|yolo|rotate)"
_BELOW = rf"{_PACKAGE}\.(?:[a-z_]\w*\.)*"

renames(rf"{_BELOW}(Registry|build_from_cfg|build_model_from_cfg)", r"mmengine.\1")
# The library's own registries go by name, as in `mmengine.build.MODELS`.
renames(rf"{_BELOW}([A-Z_]+)\.(register_module|build|get)", r"mmengine.\2.\1")
renames(
    r"mm(?:engine\.model|cv\.runner)\.(?:\w+\.)*(Sequential|Module(?:List|Dict))", r"torch.nn.\1"
)
renames(r"mm(?:engine\.model|cv\.runner)\.(?:\w+\.)*(BaseModule|BaseModel)", r"mmengine.\1")
library_classes("mmengine", "Registry")
library_classes("mmengine", "BaseModule BaseModel", "torch.nn.Module")


def _table(call: Call, registry: Value | None = None) -> Table:
    registry = registry or call.receiver
    if isinstance(registry, External):
        return registries.table_of(call, registry.name.rpartition(".")[2])
    return registries.table_of(call, registry or call.verb)


@models("mmengine.Registry", "__init__")
def _initialise(call: Call) -> Value:
    """A registry can build what its parent has, and by its scope the parent can build its own."""
    parent = call.arguments.get(2, "parent") or NONE
    registries.give_table(call, registries.new_table() if is_none(parent) else _table(call, parent))
    return NONE


@models("mmengine.Registry", "register_module")
@models("mmengine.register_module", "*")
def _register(call: Call) -> Value:
    name = call.arguments.get(0, "name") or NONE
    names = name.items if isinstance(name, Series) else [] if is_none(name) else [name]
    return registries.register(call, _table(call), call.arguments.get(2, "module"), names)


@models("mmengine.Registry", "get")
@models("mmengine.get", "*")
def _get(call: Call) -> Value | None:
    return _named(call, _table(call), call.argument(0, "key"))


def _named(call: Call, table: Table, kind: Value) -> Value | None:
    if all(map(is_callable, kind.options)):
        return kind
    text = constant_of(kind)
    key = Constant(text.rpartition(".")[2]) if isinstance(text, str) else kind  # drops a scope
    return registries.registered(call, table, key, "register_module")


@models("mmengine.Registry", "build")
@models("mmengine.build", "*")
def _build(call: Call) -> Value:
    return _built(call, _table(call), call.argument(0, "cfg"))


@models("mmengine", "build_from_cfg build_model_from_cfg")
def _build_with(call: Call) -> Value:
    return _built(call, _table(call, call.argument(1, "registry")), call.argument(0, "cfg"))


def _built(call: Call, table: Table, config: Value) -> Value:
    if isinstance(config, Series):
        stages = [_one(call, table, item) for item in config.items]
        rest = config.rest and _one(call, table, config.rest)
        chain = call.machine.imported("torch.nn.Sequential")
        return call.machine.call(chain, Arguments(stages, more_positional=rest))
    return join_all(_one(call, table, one) for one in config.options if not is_none(one))


def _one(call: Call, table: Table, config: Value) -> Value:
    defaults = call.arguments.get(2, "default_args")
    tables = [*options_of(defaults, Table), *options_of(config, Table)]
    keywords = {str(key): value for one in tables for key, value in one.entries.items()}
    keywords.pop("_scope_", None)
    maker = _named(call, table, keywords.pop("type", UNKNOWN))
    is_open = not isinstance(config, Table) or any(one.rest for one in tables)
    return registries.build(call, table, maker, Arguments([], keywords, more_keywords=is_open))
