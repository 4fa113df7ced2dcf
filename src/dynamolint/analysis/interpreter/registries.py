"""Filling a registry on demand, by running the statements of other files that add to it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Class,
    Constant,
    Function,
    Instance,
    Module,
    Opaque,
    Reason,
    Scalar,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import import_effects, modules
from dynamolint.analysis.syntax import registrations
from dynamolint.analysis.syntax.dict_writes import may_add_to
from dynamolint.analysis.syntax.registrations import BASE
from dynamolint.analysis.syntax.sources import Site, Source
from dynamolint.project.root import is_test

_HOLDERS = frozenset({Table, Class, Instance, Function})


def fill(run: Run, table: Table, key: Hashable = UNKNOWN, word: str = "") -> None:
    """Register what a global dict holds under `key`, or under any key if that is unknown.

    A library's registry has no source, and so is given the word by which code adds to it.
    """
    if table.born > 0 or table.owner or key in table.entries or run.is_assuming:
        return
    if key is UNKNOWN and any(type(held) in (Constant, Scalar) for held in table.entries.values()):
        return
    # What a statement that registers goes through is its own file's, as in a lazy package.
    is_nested = any(type(other) is Table for other in run.imports.searches)
    if key is UNKNOWN and is_nested and not word:
        return
    search = (table, key, len(run.imports.modules) if not table.entries else 0)
    if search in run.imports.answers or table in run.imports.searches:
        return
    run.imports.answers[search] = UNKNOWN
    run.imports.searches.add(table)
    try:
        words = {word} if word else _ways_to(run, table)
        if any(registrations.REGISTER in one for one in words):
            words.add(registrations.REGISTER)
        wanted = key.name if isinstance(key, Class) else "" if key is UNKNOWN else str(key)
        if not _run_users(run, words, wanted, partial(_has, table, key)):
            table.rest, table.is_exact = join_all([table.rest, _unsearched(run)]), False
    finally:
        run.imports.searches.remove(table)


def _unsearched(run: Run) -> Value:
    """Return what stands for all that a search would have found, had a limit not ended it."""
    return Opaque(run.timeline.tick(), cut=Reason("merge"))


def _has(table: Table, key: Hashable) -> bool:
    return bool(table.entries or table.rest) if key is UNKNOWN else key in table.entries


def subclasses(run: Run, base: Class) -> Sequence[Value]:
    """Return the classes at the top level of the program that derive directly from one."""

    def found() -> list[Class]:
        held = (value for module in run.imports.modules.values() for _, value in _globals(module))
        below = dict.fromkeys(c for c in held if type(c) is Class and base in c.ancestors[1:])
        return [cls for cls in below if below.keys().isdisjoint(cls.ancestors[1:])]

    run.footprint.lose_track()
    is_whole = run.is_assuming or _run_users(run, {BASE + base.name}, "", lambda: bool(found()))
    return found() if is_whole else [*found(), _unsearched(run)]


def _run_users(run: Run, words: set[str], key: str, is_found: Callable[[], bool]) -> bool:
    """Run what uses these words in the files that are imported, or else in those that may be.

    Return False if a limit ended the search.
    """
    sources, root = run.sources, run.sources.project.root
    loaded = [module.source for module in run.imports.modules.values() if module.source]
    # What only one file names, no other can have set up.
    names = {word.removeprefix(BASE) for word in words}
    is_shared = len({path for name in sorted(names) for path in sources.files_with(name)}) > 1
    for source in loaded if is_shared else ():
        import_effects.change_imported(run, modules.load(run, source.path))
    done: set[str] = set()
    # A subclass of a class that registers its subclasses leads to more of them.
    while (new := words - done) and not (key and is_found()):
        done |= new
        if len(done) > policy.REGISTRY_WORDS:
            return False
        files = registrations.files_using(sources, new, run.imports.modules)
        likely = {
            path for path in files if not key or _letters(key) in _letters(sources.text(path))
        }
        if not likely and key:
            # The class that is wanted may derive from one that is yet to be found.
            files = {path for path in files if "class " in sources.text(path)}
        pending, imported = likely or files, []
        # Following all imports may parse a whole library, so it ends with the last such file.
        most = len(loaded) + policy.REGISTRY_IMPORTS if pending else 0
        for source in islice(registrations.imported_by(sources, loaded), most):
            imported.append(source)
            if source.path in pending:
                pending.remove(source.path)
                words |= _run_in(run, modules.load(run, source.path), new)
            if not pending or (key and is_found()):
                break
        is_lost = not is_found()
        for path in sorted(pending) if is_lost or not key else ():
            is_run = (
                is_lost
                or len(imported) == most
                or any(registrations.may_import(one, path) for one in imported)
            )
            if is_run and not is_test(path, root):
                if path not in run.imports.modules:
                    if len(run.imports.registering) >= policy.REGISTRY_FILES:
                        return False
                    run.imports.registering.add(path)
                words |= _run_in(run, modules.load(run, path), new)
    return True


def _run_in(run: Run, module: Module, words: set[str]) -> set[str]:
    """Run a file's statements that use these words, and return the subclasses among them."""
    if module.source is None or module.is_main:
        return set()
    syntax, heirs = module.source.syntax, set()
    for statement in registrations.statements_using(syntax, words):
        modules.run_if_reached(run, module, statement)
        if registrations.derives_from(syntax, statement.node, words):
            heirs.add(BASE + statement.binds[0])
    return heirs


@lru_cache(maxsize=1024)
def _letters(text: str) -> str:
    """A key is often made from the name of a class, in another case."""
    return text.lower().replace("_", "").replace("-", "")


def _globals(module: Module) -> Iterator[tuple[str, Value]]:
    for variables in (module.scope.variables, *module.results.values()):
        yield from (variables or {}).items()


def _ways_to(run: Run, table: Table) -> set[str]:
    """Return the globals that hold a dict, and those beside them that may add to it."""
    words: set[str] = set()
    strangers = run.imports.strangers.setdefault(table, {})
    for module in run.imports.modules.values():
        progress = len(module.results) + len(module.scope.variables)
        if strangers.get(module) == progress:
            continue
        held = {name: value for name, value in _globals(module) if _holds(value, table)}
        if not held or module.source is None:
            if None not in module.results.values() and not module.is_main:
                strangers[module] = progress
            continue
        # What is only a dict, or a class's dict, is changed under that very name.
        plain = {name for name, value in held.items() if type(value) is Table}
        holders = held.keys() - plain
        for name, value in held.items():
            if type(value) is Class and (fields := _plain_fields(value, table)):
                holders.remove(name)
                plain |= fields
        syntax = module.source.syntax
        for statement in syntax.top_level.statements * 2:  # a user may come before its helper
            node = statement.node
            if statement.binds and not holders.issuperset(statement.binds):
                is_way = syntax.uses(node, plain) and may_add_to(syntax, node, plain)
                holders.update(statement.binds if is_way or syntax.uses(node, holders) else ())
        words |= holders | plain | _bases_among(module.source, held, table, holders, plain)
    return words


def _bases_among(
    source: Source, held: dict[str, Value], table: Table, holders: set[str], plain: set[str]
) -> set[str]:
    """Return the words for deriving from those of the holders that may register a subclass."""
    bases: set[str] = set()
    for statement in source.syntax.top_level.statements:
        node = statement.node
        for name in () if isinstance(node, cst.FunctionDef) else holders & set(statement.binds):
            sites, names = [Site(source, node)], (holders | plain) - {name}
            if isinstance(cls := held.get(name), Class):
                sites = [one.definition for one in cls.ancestors if one.definition]
                names |= {key for key, value in cls.attributes.items() if _holds(value, table)}
            is_made = isinstance(node, cst.Assign) and name not in held
            is_heir = registrations.derives_from(source.syntax, node, bases)
            if is_made or is_heir or registrations.sees_subclasses(sites, names):
                bases.add(BASE + name)
    return bases


def _plain_fields(cls: Class, table: Table) -> set[str]:
    """Return the attributes that hold a dict, unless the class or a base may add to it."""
    fields = {name: value for name, value in cls.attributes.items() if _holds(value, table)}
    sites = [one.definition for one in cls.ancestors if one.definition]
    is_plain = all(type(value) is Table for value in fields.values()) and not any(
        registrations.may_register_in(site, fields) for site in sites
    )
    return set(fields) if is_plain else set()


def _holds(value: Value | None, table: Table, depth: int = policy.REGISTRY_DEPTH) -> bool:
    if value is table or not depth:
        return value is table
    parts: list[Value | None]
    if type(value) is Table:
        parts = [*value.entries.values(), value.rest]
    elif type(value) is Class:
        parts = [*value.attributes.values()]
    elif type(value) is Instance:
        parts = [*value.attributes.values(), value.contents]
    elif type(value) is Function and value.closure is not None:
        parts = [*value.closure.variables.values()]
    else:
        return False
    return any(_holds(part, table, depth - 1) for part in parts if type(part) in _HOLDERS)
