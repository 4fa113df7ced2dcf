"""mmengine and mmcv: registries, and the objects that they build from dicts with a `type`."""

from __future__ import annotations

from dynamolint.analysis import policy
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
from dynamolint.analysis.models.configs import naming
from dynamolint.analysis.models.configs.python_files import PythonConfig
from dynamolint.analysis.models.configs.sections import Builder, entries_of, is_open
from dynamolint.analysis.models.registry import Call, library_classes, models, renames

_PACKAGE = r"mm(?:engine|cv|det|det3d|seg|pretrain|cls|pose|action|ocr|agic|yolo|rotate)"
_BELOW = rf"{_PACKAGE}\.(?:[a-z_]\w*\.)*"

renames(rf"{_BELOW}Config\.fromfile", "mmengine.Config.fromfile")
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
    tables = [*options_of(defaults, Table), config]
    keywords = {str(key): value for one in tables for key, value in (entries_of(one) or {}).items()}
    keywords.pop("_scope_", None)
    maker = _named(call, table, keywords.pop("type", UNKNOWN))
    given = Arguments([], keywords, more_keywords=any(map(is_open, tables)))
    return registries.build(call, table, maker, given)


@models("mmengine.Config", "fromfile")
def _load(call: Call) -> Value | None:
    """A file of unknown name is any that describes a model, unless there are too many."""
    frame, sources = call.frame, call.frame.run.sources
    named = naming.paths_at(call, 0, "filename")
    files = [path for path in named if path.suffix == ".py"]
    if not named and not (frame.source.is_foreign or frame.run.is_assuming):
        files = naming.nearest(frame, sources.files_with("\nmodel = dict("))
    if len(files) > policy.PYTHON_CONFIGS:
        return None
    found: list[object] = [data for path in files if (data := PythonConfig(sources, path).data)]
    return Builder(frame, has_attributes=True, marks={"type"}).from_data(found) if found else None
