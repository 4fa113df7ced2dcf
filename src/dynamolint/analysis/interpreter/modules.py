"""Imports, and the globals of other modules, each of which is evaluated when it is first read."""

from __future__ import annotations

import builtins
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

import libcst as cst

from dynamolint.analysis.interpreter import classes, conditions, statements
from dynamolint.analysis.joins import join
from dynamolint.analysis.state import Frame, Run, Scope
from dynamolint.analysis.syntax import TopStatement, alias_name, imported_aliases
from dynamolint.analysis.tables import SUMMARY_FOLDER
from dynamolint.analysis.tables.names import canonical, is_module_class
from dynamolint.analysis.values import (
    BOOL,
    FLOAT,
    STR,
    TORCH_VERSION,
    UNKNOWN,
    Constant,
    External,
    Lazy,
    Module,
    Value,
    force,
)
from dynamolint.project.trees import dotted_name

_SUMMARIES = {path.stem: path for path in SUMMARY_FOLDER.glob("*.pyi")}
_SWITCHING = re.compile(
    r"_dynamo\.config|triton\.cudagraph|set_detect_anomaly|set_default_(device|tensor_type)"
)
_KNOWN_CONSTANTS = {"torch.__version__": TORCH_VERSION, "typing.TYPE_CHECKING": BOOL} | {
    f"{package}.{name}": FLOAT
    for package in ("math", "numpy", "torch")
    for name in ("pi", "e", "inf", "nan")
}


def load(run: Run, path: Path) -> Module:
    module = run.modules.get(path)
    if module is None:
        source = None if path.suffix != ".py" and path.is_dir() else run.sources.parsed(path)
        module = run.modules[path] = Module(path, source, Scope())
        if source is not None and _SWITCHING.search(source.text):
            for statement in source.syntax.top_level.switches:
                _run_alone(run, module, statement)
    return module


def external(run: Run, name: str) -> Value:
    if name not in run.externals:
        run.externals[name] = _external(run, canonical(name))
    return run.externals[name]


def _external(run: Run, name: str) -> Value:
    package = name.partition(".")[0]
    if package in _SUMMARIES and package != name:
        summary = load(run, _SUMMARIES[package])
        if known := global_value(run, summary, name.rpartition(".")[2]):
            return known
    if is_module_class(name):
        return classes.library_class(run, name)
    if name.startswith("torch.version."):  # such as `hip`, which most builds lack
        return UNKNOWN
    return _KNOWN_CONSTANTS.get(name) or External(name)


def run_import(frame: Frame, node: Any) -> bool:
    for alias in imported_aliases(node):
        dotted = dotted_name(alias.name) or ""
        if hasattr(node, "module"):
            evaluate = partial(_import_from, frame.run, frame.module, node, dotted)
        else:
            wanted = dotted if alias.asname else dotted.partition(".")[0]
            evaluate = partial(_import_module, frame.run, frame.module, wanted)
        frame.scope.variables[alias_name(alias)] = Lazy(evaluate)
    if frame.scope is frame.module.scope:
        _run_switches_of_imported(frame, node)
    return True


def _run_switches_of_imported(frame: Frame, node: Any) -> None:
    """A script may import a module only for the flags that it sets."""
    run, importer = frame.run, frame.module
    if hasattr(node, "module"):
        paths = _paths_of(run, importer, node)
    else:
        names = (dotted_name(alias.name) or "" for alias in node.names)
        paths = [path for name in names for path in _absolute(run, importer, name)]
    for path in paths[:1]:
        if path.suffix == ".py" and _SWITCHING.search(run.sources.text(path)):
            load(run, path)


def _absolute(run: Run, importer: Module, name: str) -> list[Path]:
    is_script = importer.source is None or not importer.source.syntax.top_level.has_relative_import
    return run.sources.absolute(name, importer.path, may_be_script=is_script)


def _paths_of(run: Run, importer: Module, node: cst.ImportFrom) -> list[Path]:
    name = dotted_name(node.module) or ""
    if not node.relative:
        return _absolute(run, importer, name)
    path = run.sources.imports.relative(name, len(node.relative), importer.path)
    return [path] if path else []


def _import_module(run: Run, importer: Module, name: str) -> Value:
    paths = _absolute(run, importer, name)
    return load(run, paths[0]) if paths else external(run, name)


def _import_from(run: Run, importer: Module, node: cst.ImportFrom, name: str) -> Value:
    for path in _paths_of(run, importer, node):
        if found := member(run, load(run, path), name):
            return found
    return UNKNOWN if node.relative else external(run, f"{dotted_name(node.module)}.{name}")


def member(run: Run, module: Module, name: str) -> Value | None:
    found = global_value(run, module, name)
    if found is None or found is UNKNOWN:
        path = run.sources.imports.submodule(module.path, name)
        return load(run, path) if path else found
    return found


def global_value(run: Run, module: Module, name: str, horizon: int = sys.maxsize) -> Value | None:
    """Return a global as it is when the top-level statement numbered `horizon` begins."""
    value = module.scope.variables.get(name)
    if value is not None and (horizon == sys.maxsize or module.is_main):
        return force(value) if type(value) is Lazy else value
    if module.source is None:
        return None
    top_level = module.source.syntax.top_level
    binders = [binder for binder in top_level.binders.get(name, ()) if binder.index < horizon]
    value = None if module.is_main else _bound_by(run, module, name, binders)
    if value is None:
        return _from_star_imports(run, module, name) or _special_global(module, name)
    if horizon == sys.maxsize and all(module.results.get(b.index, {}) is not None for b in binders):
        module.scope.variables[name] = value
    for statement in top_level.mutators.get(name, ()) if type(value) is not External else ():
        if statement.index < horizon and _may_run(run, module, statement) is not False:
            _run_alone(run, module, statement)
    return value


def definition(run: Run, module: Module, statement: TopStatement, name: str) -> Value:
    """Return what one `def` or `class` makes, even if the name is bound again later."""
    if module.is_main and name in module.scope.variables:
        return force(module.scope.variables[name])
    if module.source is not None and len(module.source.syntax.top_level.binders[name]) == 1:
        global_value(run, module, name)  # runs the statements that change it
    return _run_alone(run, module, statement).get(name, UNKNOWN)


def _special_global(module: Module, name: str) -> Value | None:
    if name == "__name__":
        return Constant("__main__" if module.is_main else module.path.stem)
    return STR if name == "__file__" else None


def _bound_by(run: Run, module: Module, name: str, binders: list[TopStatement]) -> Value | None:
    value = None
    # What a `try` binds wins over the fallback in its `except`.
    preferred = [b for b in binders if all(test is not None for test, _ in b.guards)] or binders
    for binder in reversed(preferred):
        verdict = True if len(preferred) == 1 else _may_run(run, module, binder)
        bound = None if verdict is False else _run_alone(run, module, binder).get(name)
        if bound is not None:
            value = force(bound) if value is None else join(force(bound), value)
            if verdict:
                break
    return value


def _may_run(run: Run, module: Module, statement: TopStatement) -> bool | None:
    verdict: bool | None = True
    for test, needed in statement.guards:
        key = ("guard", id(test))
        if test is not None and key not in run.memo:
            run.memo[key] = UNKNOWN
            with run.backdated():
                run.memo[key] = Constant(conditions.decide(_frame_at(run, module, statement), test))
        known = run.memo.get(key)
        outcome = known.value if isinstance(known, Constant) else None
        if outcome is None:
            verdict = None
        elif outcome != needed:
            return False
    return verdict


def _frame_at(run: Run, module: Module, statement: TopStatement) -> Frame:
    assert module.source is not None
    frame = Frame(run, module, module.source, Scope())
    frame.horizon = statement.index
    return frame


def _run_alone(run: Run, module: Module, statement: TopStatement) -> dict[str, Value]:
    if statement.index not in module.results:
        module.results[statement.index] = None
        with run.backdated():
            frame = _frame_at(run, module, statement)
            try:
                statements.run_statement(frame, statement.node)
            finally:
                module.results[statement.index] = frame.scope.variables
    return module.results[statement.index] or {}


def _from_star_imports(run: Run, module: Module, name: str) -> Value | None:
    key = ("star", module, name)
    if module.source is None or run.active[key] or hasattr(builtins, name):
        return None
    run.active[key] += 1
    try:
        for node in reversed(module.source.syntax.top_level.star_imports):
            paths = _paths_of(run, module, node)
            if not paths and (guess := _starred_from_torch(run, node, name)):
                return guess
            for path in paths[:1]:
                if name in run.sources.starred(path) and (
                    found := member(run, load(run, path), name)
                ):
                    return found
    finally:
        run.active[key] -= 1
    return None


def _starred_from_torch(run: Run, node: cst.ImportFrom, name: str) -> Value | None:
    package = dotted_name(node.module) or ""
    is_likely = {"torch.nn": name[:1].isupper(), "typing": name[:1].isupper(), "torch.func": True}
    return external(run, f"{package}.{name}") if is_likely.get(package) else None
