"""Imports, and the globals of other modules, each of which is evaluated when it is first read."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_none, join
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import (
    ON_RECENT_RELEASE,
    STR,
    UNKNOWN,
    Arguments,
    Constant,
    External,
    Lazy,
    Module,
    Scope,
    Value,
    force,
)
from dynamolint.analysis.interpreter import (
    attempts,
    calls,
    conditions,
    doubts,
    import_effects,
    statements,
)
from dynamolint.analysis.syntax import locating
from dynamolint.analysis.syntax.import_statements import (
    alias_name,
    full_name,
    imported_aliases,
    is_import,
)
from dynamolint.analysis.syntax.outlines import likeness
from dynamolint.analysis.syntax.sources import Source
from dynamolint.analysis.syntax.switching import may_set_switches
from dynamolint.analysis.syntax.top_level import TopStatement
from dynamolint.project.trees import dotted_name, walk

_TYPE_CHECKING = frozenset({"typing.TYPE_CHECKING", "typing_extensions.TYPE_CHECKING"})


def load(run: Run, path: Path) -> Module:
    """Return the module at `path`. Of its statements, only those that set switches have run."""
    module = run.imports.modules.get(path)
    if module is None:
        source = None if path.suffix != ".py" and path.is_dir() else run.sources.parsed(path)
        module = run.imports.modules[path] = Module(path, source, Scope())
        if source is not None:
            for statement in source.syntax.top_level.switches:
                _run_switch(run, module, statement)
    return module


def _run_switch(run: Run, module: Module, statement: TopStatement) -> None:
    """The tests around it are not asked, since even one for `__main__` may hold."""
    before = run.switches
    _run_alone(run, module, statement)
    if statement.guards:
        run.switches = {
            name: one if before.get(name) is one else replace(one, is_sure=False)
            for name, one in run.switches.items()
        }


def external(run: Run, name: str) -> Value:
    """Return what a dotted name in a package without source stands for."""
    if name not in run.imports.externals:
        run.imports.externals[name] = run.models.named(run, name)
    return run.imports.externals[name]


def run_import(frame: Frame, node: Any) -> bool:
    """Bind the names of an import statement. Each is looked up when it is first read."""
    attempts.try_import(frame, node)
    for alias in imported_aliases(node):
        dotted = dotted_name(alias.name) or ""
        if hasattr(node, "module"):
            evaluate = partial(_import_from, frame.run, frame.source, node, dotted)
        else:
            wanted = dotted if alias.asname else dotted.partition(".")[0]
            evaluate = partial(import_named, frame, wanted)
        frame.scope.variables[alias_name(alias)] = Lazy(evaluate)
    if frame.scope is frame.module.scope:
        run_switches_of_imported(frame, node)
        if type(node.names) is cst.ImportStar:
            _rebind_by_star(frame, node)
    return True


def _rebind_by_star(frame: Frame, node: cst.ImportFrom) -> None:
    stars = [one for one in frame.source.syntax.top_level.star_imports if one.node is node]
    variables = frame.scope.variables
    for name, value in variables.items():
        if type(value) is not Lazy:
            variables[name] = Lazy(
                partial(_after_stars, frame.run, frame.module, name, value, stars)
            )


def run_switches_of_imported(frame: Frame, node: Any) -> None:
    """A script may import a module only for the flags that it sets."""
    sources = frame.run.sources
    for path in locating.imported_files(sources, frame.source, node):
        if may_set_switches(sources.text(path)):
            load(frame.run, path)


def _running(run: Run) -> Iterator[Source]:
    """Yield the project's files that this program has loaded. A batch of models is no program."""
    for module in () if run.is_assuming else run.imports.modules.values():
        if module.source is not None and not module.source.is_foreign:
            yield module.source


def import_named(frame: Frame, name: str) -> Value:
    """Return the module that an absolute, dotted name means in this frame's file."""
    run = frame.run
    paths = locating.absolute(run.sources, frame.source, name, _running(run))
    return _load_first(run, paths) if paths else external(run, name)


def imported_as(frame: Frame, key: Value) -> Value:
    """Return what `sys.modules` holds under a key."""
    name = constant_of(key)
    if name == "__main__":
        return next((one for one in frame.run.imports.modules.values() if one.is_main), UNKNOWN)
    if name == constant_of(_special_global(frame.run, frame.module, "__name__")):
        return frame.module
    return import_named(frame, name) if isinstance(name, str) else UNKNOWN


def _load_first(run: Run, paths: list[Path]) -> Module:
    module = load(run, paths[0])
    if module.source is None or "__path__" in module.source.syntax.top_level.binders:
        module.portions = tuple(dict.fromkeys([*module.portions, *paths[1:]]))
    return module


def _import_from(run: Run, importer: Source, node: cst.ImportFrom, name: str) -> Value:
    paths = locating.origins(run.sources, importer, node, _running(run))
    for index in range(len(paths)):
        if found := member(run, _load_first(run, paths[index:]), name):
            return found
    return UNKNOWN if node.relative else external(run, f"{dotted_name(node.module)}.{name}")


def member(run: Run, module: Module, name: str) -> Value | None:
    """Return an attribute of a module: a global, a submodule, or what its `__getattr__` gives."""
    if module.source is not None and module.source.is_foreign:
        dotted = f"{run.sources.imports.module_names(module.path)[0]}.{name}"
        if run.models.is_modelled(dotted):
            return external(run, dotted)
    found = global_value(run, module, name)
    if found is None or found is UNKNOWN:
        below = (run.sources.imports.submodule(p, name) for p in (module.path, *module.portions))
        if paths := sorted(filter(None, below), key=lambda path: path.suffix != ".py"):
            return _load_first(run, paths)
    return found or _from_getattr(run, module, name)


def _from_getattr(run: Run, module: Module, name: str) -> Value | None:
    hooks = module.source.syntax.top_level.binders.get("__getattr__") if module.source else None
    if not hooks:
        return None
    key = ("__getattr__", module, name)
    if key not in run.imports.answers:
        run.imports.answers[key] = UNKNOWN
        hook = global_value(run, module, "__getattr__") or UNKNOWN
        with run.earlier():
            frame = _frame_at(run, module, hooks[-1])
            run.imports.answers[key] = calls.call(
                frame, hooks[-1].node, hook, Arguments([Constant(name)])
            )
    return run.imports.answers.get(key)


def global_value(run: Run, module: Module, name: str, horizon: int = sys.maxsize) -> Value | None:
    """Return a global as it is when the top-level statement numbered `horizon` begins."""
    value = module.scope.variables.get(name)
    if value is None or not (horizon == sys.maxsize or module.is_main):
        value = _evaluated_global(run, module, name, horizon)
    elif type(value) is Lazy:
        value = force(value)
    if value is not None and type(value) is not External and type(value) is not Module:
        run.footprint.read(module.scope, name, module.scope.variables.get(name))
    return value


def _evaluated_global(run: Run, module: Module, name: str, horizon: int) -> Value | None:
    if module.source is None:
        return None
    top_level = module.source.syntax.top_level
    if name not in top_level.binders:
        return _from_star_imports(run, module, name) or _special_global(run, module, name)
    binders = [binder for binder in top_level.binders.get(name, ()) if binder.index < horizon]
    value = None if module.is_main else _bound_by(run, module, name, binders)
    if value is None or _is_placeholder(value):
        value = _for_type_checkers(run, module, name, binders) or value
    if value is not None and top_level.star_imports and not is_import(binders[-1].node):
        later = [one for one in top_level.star_imports if binders[-1].index < one.index < horizon]
        value = _after_stars(run, module, name, value, later)
    if value is None:
        return _from_star_imports(run, module, name) or _special_global(run, module, name)
    if horizon == sys.maxsize and all(module.results.get(b.index, {}) is not None for b in binders):
        module.scope.variables[name] = value
    for statement in top_level.mutators.get(name, ()) if type(value) is not External else ():
        if statement.index < horizon:
            run_if_reached(run, module, statement)
    return import_effects.settled(run, module, name, value, horizon)


def run_if_reached(run: Run, module: Module, statement: TopStatement) -> None:
    """Run a top-level statement once, unless a test around it is known to fail."""
    verdict = _may_run(run, module, statement)
    if verdict is not False:
        _run_alone(run, module, statement, is_sure=verdict is True)


def definition(run: Run, module: Module, statement: TopStatement, name: str) -> Value:
    """Return what one `def` or `class` makes, even if the name is bound again later."""
    if module.is_main and name in module.scope.variables:
        return force(module.scope.variables[name])
    if module.source is not None and len(module.source.syntax.top_level.binders[name]) == 1:
        global_value(run, module, name)  # runs the statements that change it
    return _run_alone(run, module, statement).get(name, UNKNOWN)


def _is_placeholder(value: Value) -> bool:
    return is_none(value) or (type(value) is External and value.name == "typing.Any")


def _for_type_checkers(
    run: Run, module: Module, name: str, binders: list[TopStatement]
) -> Value | None:
    """An import under `TYPE_CHECKING` never runs, but it says what an annotation means."""
    aliases = module.source.syntax.top_level.aliases if module.source else {}
    for binder in reversed(binders):
        needed = (full_name(test, aliases) for test, holds in binder.guards if holds)
        if not _TYPE_CHECKING.isdisjoint(needed) and is_import(binder.node):
            return force(_run_alone(run, module, binder).get(name, UNKNOWN))
    return None


def _special_global(run: Run, module: Module, name: str) -> Value | None:
    if name == "__name__" and module.is_main:
        return Constant("__main__")
    if name in ("__name__", "__package__"):
        dotted = run.sources.imports.module_names(module.path)[0]
        is_whole = name == "__name__" or module.path.name == "__init__.py"
        return Constant(dotted if is_whole else dotted.rpartition(".")[0])
    return STR if name == "__file__" else None


def _bound_by(run: Run, module: Module, name: str, binders: list[TopStatement]) -> Value | None:
    value = None
    # What a `try` binds wins over its `except`, unless it tries an optional import.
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
        if test is not None and key not in run.imports.answers:
            run.imports.answers[key] = UNKNOWN
            with run.earlier():
                run.imports.answers[key] = Constant(
                    _decide(_frame_at(run, module, statement), test)
                )
        known = run.imports.answers.get(key)
        outcome = known.value if isinstance(known, Constant) else None
        if outcome is None:
            verdict = None
        elif outcome != needed:
            return False
    return verdict


def _decide(frame: Frame, test: cst.BaseExpression | cst.Try | cst.TryStar) -> bool | None:
    if isinstance(test, cst.Try | cst.TryStar):
        return attempts.succeeds(frame, test)
    verdict = conditions.decide(frame, test)
    if verdict is None and any(frame.values.get(id(p)) == ON_RECENT_RELEASE for p in walk(test)):
        return doubts.expected(frame, test)
    return verdict


def _frame_at(run: Run, module: Module, statement: TopStatement) -> Frame:
    assert module.source is not None
    frame = Frame(run, module, module.source, Scope())
    frame.horizon = statement.index
    return frame


def _run_alone(
    run: Run, module: Module, statement: TopStatement, *, is_sure: bool = True
) -> dict[str, Value]:
    if statement.index not in module.results:
        module.results[statement.index] = None
        with run.earlier(), nullcontext() if is_sure else run.timeline.perhaps():
            frame = _frame_at(run, module, statement)
            try:
                statements.run_statement(frame, statement.node)
            finally:
                module.results[statement.index] = frame.scope.variables
    return module.results[statement.index] or {}


def _after_stars(
    run: Run, module: Module, name: str, value: Value, stars: list[TopStatement]
) -> Value:
    """Return what a global is once these star imports, which come below it, have run."""
    for star in () if name.startswith("_") else stars:
        verdict = _may_run(run, module, star)
        if verdict is not False and (new := _from_star_imports(run, module, name, star)):
            value = new if verdict else join(value, new)
    return value


def _rank_of_star(run: Run, module: Module, name: str, star: TopStatement) -> tuple[int, ...]:
    """The last one wins. Those that never run have no order, so the likeliest is asked first."""
    if _may_run(run, module, star) is not False:
        return 0, -star.index
    origin = dotted_name(getattr(star.node, "module", None)) or ""
    return 1, -likeness(origin, name), -star.index


def _from_star_imports(
    run: Run, module: Module, name: str, only: TopStatement | None = None
) -> Value | None:
    key = (module, name)
    is_given = hasattr(builtins, name) or name == "__file__"
    if module.source is None or is_given or key in run.imports.searches:
        return None
    run.imports.searches.add(key)
    try:
        stars = [only] if only else module.source.syntax.top_level.star_imports
        # One that is ruled out comes last, as it may be there for annotations.
        for star in sorted(stars, key=partial(_rank_of_star, run, module, name)):
            node = star.node
            assert isinstance(node, cst.ImportFrom)
            paths = locating.origins(run.sources, module.source, node, _running(run))
            package = dotted_name(node.module) or ""
            if not (paths or only) and run.models.is_starred(package, name):
                return external(run, f"{package}.{name}")
            for path in paths[:1]:
                is_index = module.source.is_foreign and _may_run(run, module, star) is False
                if is_index and run.sources.imports.submodule(module.path, name):
                    return None
                is_there = (
                    run.sources.may_export(path, name)
                    if is_index
                    else name in run.sources.starred(path)
                )
                if is_there and (found := member(run, load(run, path), name)):
                    return found
    finally:
        run.imports.searches.remove(key)
    return None
