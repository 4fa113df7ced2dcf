"""What importing a module has done to a global, beyond the statement that binds it."""

from __future__ import annotations

import sys
from collections.abc import Iterable

import libcst as cst

from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import (
    Class,
    Constant,
    Dispatcher,
    Function,
    Instance,
    Module,
    Series,
    Table,
    Value,
    force,
)
from dynamolint.analysis.interpreter import modules, overrides
from dynamolint.analysis.syntax.changers import ANY_NAME, changers_in, changes_globals
from dynamolint.analysis.syntax.import_statements import is_import
from dynamolint.analysis.syntax.switching import only_switches
from dynamolint.analysis.syntax.top_level import TopStatement

_HOLDERS = (Class, Dispatcher, Instance, Module, Series, Table)


def settled(run: Run, module: Module, name: str, value: Value, horizon: int) -> Value:
    """Run the statements before `horizon` that may change a global, and return its value then."""
    if module.source is None or not isinstance(value, (Constant, *_HOLDERS)) or value.known_base:
        return value
    syntax = module.source.syntax
    changers = changers_in(syntax)
    if type(value) is not Constant:
        _run_all(run, module, changers.touching.get(name, ()), horizon)
    rebinding = [*changers.rebinding.get(name, ()), *changers.rebinding.get(ANY_NAME, ())]
    if rebinding:
        bound = max(
            (b.index for b in syntax.top_level.binders[name] if b.index < horizon), default=0
        )
        later = [statement for statement in rebinding if bound < statement.index < horizon]
        if not later:
            return value
        _run_all(run, module, sorted(later, key=lambda statement: statement.index), horizon)
        value = force(module.scope.variables.get(name, value))
    if module.is_overridden:
        value = overrides.overridden(value)
        if name in module.scope.variables:
            module.scope.variables[name] = value
    return value


def change_imported(run: Run, module: Module) -> None:
    """Run the statements by which a module sets up others, whose code may be the first to look."""
    if module.source is None or module.is_main or (change_imported, module) in run.imports.answers:
        return
    run.imports.answers[change_imported, module] = module
    syntax = module.source.syntax
    for name, statements in sorted(changers_in(syntax).touching.items()):
        is_imported = any(is_import(b.node) for b in syntax.top_level.binders.get(name, ()))
        value = modules.global_value(run, module, name) if is_imported else None
        if isinstance(value, Function) and _sets_up(value):
            _run_all(run, module, statements, sys.maxsize)


def _sets_up(function: Function) -> bool:
    syntax, body = function.source.syntax, function.node.body
    is_switching = (
        isinstance(body, cst.BaseSuite)
        and syntax.top_level.may_switch
        and only_switches(body, syntax.top_level.aliases)
    )
    return is_switching or changes_globals(syntax, function.node)


def _run_all(run: Run, module: Module, statements: Iterable[TopStatement], horizon: int) -> None:
    for statement in statements:
        if statement.index < horizon:
            modules.run_if_reached(run, module, statement)
