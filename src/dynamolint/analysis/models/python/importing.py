"""Importing by a call: `importlib` and `__import__`."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from dynamolint.analysis.domain.joins import constant_of, join_all, options_of
from dynamolint.analysis.domain.values import NONE, UNKNOWN, Module, Opaque, Series, Value
from dynamolint.analysis.interpreter import attempts, modules
from dynamolint.analysis.models.python.module_patterns import any_module
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.syntax import locating
from dynamolint.analysis.syntax.search_path import PathReader

_LOADED = "<module>"


def _for_each_name(names: Value, load: Callable[[str], Value]) -> Value | None:
    """Join what each name that is known gives. None leaves the call to the default treatment."""
    texts = [constant_of(option) for option in names.options]
    if not any(isinstance(text, str) for text in texts):
        return None
    return join_all(load(text) if isinstance(text, str) else UNKNOWN for text in texts)


def _imported(call: Call, name: str) -> Value:
    frame = call.frame
    is_only = len(call.argument(0, "name").options) == 1
    if is_only and locating.is_importable(frame.run.sources, frame.source, name) is False:
        attempts.fail(frame, attempts.NO_MODULE)
    return modules.import_named(frame, name)


@models("importlib", "import_module")
def _import_module(call: Call) -> Value | None:
    package = constant_of(call.argument(1, "package"))

    def load(name: str) -> Value:
        level = len(name) - len(name.lstrip("."))
        if level and not isinstance(package, str):
            return UNKNOWN
        above = str(package).rsplit(".", level - 1)[0] if level else ""
        return _imported(call, f"{above}.{name[level:]}".strip("."))

    return _for_each_name(call.argument(0, "name"), load) or _by_pattern(call, package)


def _by_pattern(call: Call, package: object) -> Value | None:
    frame, node = call.frame, call.node
    is_wanted = node is not frame.discarded and not (
        frame.source.is_foreign or frame.run.is_assuming
    )
    if not is_wanted or not (frame.function or frame.module.is_main):
        return None
    return (
        any_module(frame, node.args[0].value, package)
        if isinstance(node, cst.Call) and node.args
        else None
    )


@models("builtins", "__import__")
@models("importlib", "__import__")
def _dunder_import(call: Call) -> Value | None:
    if constant_of(call.arguments.get(4, "level"), 0) != 0:
        return None
    wanted = call.arguments.get(3, "fromlist") or NONE
    is_top = wanted is NONE or (isinstance(wanted, Series) and not (wanted.items or wanted.rest))
    return _for_each_name(
        call.argument(0, "name"),
        lambda name: _imported(call, name.partition(".")[0] if is_top else name),
    )


@models("pkgutil", "resolve_name")
def _resolve_name(call: Call) -> Value | None:
    def load(name: str) -> Value:
        module, _, members = name.partition(":" if ":" in name else ".")
        found = modules.import_named(call.frame, module)
        for member in filter(None, members.split(".")):
            found = call.machine.get(found, member)
        return found

    return _for_each_name(call.argument(0, "name"), load)


@models("importlib", "reload")
def _reload(call: Call) -> Value | None:
    return call.argument(0) if options_of(call.argument(0), Module) else None


@models("importlib.util", "spec_from_file_location")
def _spec_from_file(call: Call) -> Value | None:
    frame = call.frame
    if not isinstance(call.node, cst.Call) or len(call.node.args) < 2:
        return None
    sources = frame.run.sources
    reader = PathReader(frame.source.syntax.tree, frame.source.path, sources.project.root)
    files = [path for path in reader.paths(call.node.args[1].value) if sources.is_own(path)]
    if not files:
        return None
    spec = frame.unknown(made_by=call.name)
    spec.attributes[_LOADED] = join_all(modules.load(frame.run, file) for file in files)
    spec.is_written = True
    return spec


@models("importlib.util", "module_from_spec")
def _module_from_spec(call: Call) -> Value | None:
    specs = options_of(call.argument(0, "spec"), Opaque)
    return specs[0].attributes.get(_LOADED) if len(specs) == 1 else None
