"""What importing a module has done to a global, beyond the statement that binds it."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import (
    UNKNOWN,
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
from dynamolint.analysis.syntax import locating
from dynamolint.analysis.syntax.changers import ANY_NAME, changers_in, changes_globals
from dynamolint.analysis.syntax.import_statements import is_import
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
    if module.source is None or module.is_main:
        return
    syntax = module.source.syntax
    for name, statements in sorted(changers_in(syntax).touching.items()):
        is_imported = any(is_import(b.node) for b in syntax.top_level.binders.get(name, ()))
        value = modules.global_value(run, module, name) if is_imported else None
        if isinstance(value, Function) and changes_globals(value.source.syntax, value.node):
            _run_all(run, module, statements, sys.maxsize)


def fill_registry(run: Run, table: Table, key: object) -> None:
    """Look for the imported module that puts `key` into a global dict, which lacks it so far."""
    if table.born > 0 or table.rest is not None or run.is_assuming:
        return
    search = (table, key, len(run.imports.modules))
    if search in run.imports.answers:
        return
    run.imports.answers[search] = UNKNOWN
    words = _ways_to(run, table)
    pending = [module.source for module in run.imports.modules.values() if module.source and words]
    seen = {source.path for source in pending}
    # Following all imports may parse a whole library, so some file must be able to be the one.
    wanted = _letters(str(key))
    unseen = {path for word in words for path in run.sources.files_with(word)} - seen
    candidates = {path for path in unseen if wanted in _letters(run.sources.text(path))}
    for source in pending:
        change_imported(run, modules.load(run, source.path))
        if key in table.entries:
            return
        is_searching = not source.is_foreign and not candidates <= seen
        for statement in source.syntax.top_level.imports if is_searching else ():
            for path in locating.imported_files(run.sources, source, statement.node):
                if path not in seen and (imported := run.sources.parsed(path)):
                    seen.add(path)
                    pending.append(imported)


def _letters(text: str) -> str:
    """A key is often made from the name of a class, in another case."""
    return text.lower().replace("_", "").replace("-", "")


def _ways_to(run: Run, table: Table) -> set[str]:
    """Return the globals that hold a dict, and the definitions beside them that use those."""
    words = set()
    for module in run.imports.modules.values():
        holders = {
            name
            for name, value in module.scope.variables.items()
            if value is table
            or (isinstance(value, Class | Instance) and table in value.attributes.values())
        }
        if holders and module.source is not None:
            syntax = module.source.syntax
            users = (one for one in syntax.top_level.definitions if syntax.uses(one.node, holders))
            words |= holders | {one.binds[0] for one in users}
    return words


def _run_all(run: Run, module: Module, statements: Iterable[TopStatement], horizon: int) -> None:
    for statement in statements:
        if statement.index < horizon:
            modules.run_if_reached(run, module, statement)
