"""What the registries of libraries share: a table that the project's own code adds to."""

from __future__ import annotations

from collections.abc import Hashable

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_unknown, join_all
from dynamolint.analysis.domain.values import UNKNOWN, Arguments, Decorator, Table, Value
from dynamolint.analysis.interpreter import containers, cuts, registries
from dynamolint.analysis.interpreter.machine import At
from dynamolint.analysis.models.registry import Call

_TABLE = "<registered>"


def table_of(call: Call, registry: Value | str) -> Table:
    """Return the table of a registry object, or of the library's own that has this name."""
    if not isinstance(registry, str):
        held = call.machine.get(registry, _TABLE)
        return held if isinstance(held, Table) else new_table()
    table = call.frame.run.imports.answers.setdefault((_TABLE, registry), new_table())
    assert isinstance(table, Table)
    return table


def new_table() -> Table:
    """Return an empty table that is as old as the imports."""
    return Table(0, {}, is_exact=True)


def give_table(call: Call, table: Table) -> None:
    """Make a table that of the registry object that this call initialises."""
    call.machine.set(call.receiver or UNKNOWN, _TABLE, table)


def register(call: Call, table: Table, given: Value | None, names: list[Value]) -> Value:
    """Add a class or function under these names or else its own, now or as a decorator."""

    def add(frame: Frame, node: cst.CSTNode, value: Value) -> Value:
        frame.run.revise(table)
        for name in names or [At(frame, node).get(value, "__name__")]:
            containers.put(table, name, value, is_certain=True)
        return value

    return add(call.frame, call.node, given) if given else Decorator(add)


def registered(call: Call, table: Table, key: Value, word: str) -> Value | None:
    """Return what the project has registered under a key, by a statement that has `word`."""
    run = call.frame.run
    found: list[Value] = []
    for option in key.options:
        name = constant_of(option, UNKNOWN)
        registries.fill(run, table, name, word)
        found += table.entries.values() if name is UNKNOWN else [table.entries.get(name, UNKNOWN)]
    run.consult(table)
    known = [one for one in (*found, table.rest) if one is not None and not is_unknown(one)]
    return join_all(known) if known else None


def build(call: Call, table: Table, maker: Value | None, arguments: Arguments) -> Value:
    """Call what was registered, or else return an unknown."""
    # If any registered model may hold any other, the choices multiply at each level.
    marks: dict[Hashable, int] = {table: 0} if maker and len(maker.options) > 1 else {}
    if maker is None or cuts.is_recursion(call.frame, marks):
        return call.frame.unknown()
    with cuts.UnderWay(call.frame.run, marks):
        return call.machine.call(maker, arguments)
