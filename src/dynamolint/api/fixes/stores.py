"""The values that one file puts into a container or a field after it is made."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.api.fixes.scopes import Scopes

_ADDING = ("append", "add", "insert", "setdefault")
_RECORDS = ("types.SimpleNamespace", "argparse.Namespace", "dataclasses.replace")


def put_into(scopes: Scopes, container: cst.Name) -> Iterator[cst.CSTNode]:
    """Yield the expressions that are stored in a container."""
    for target in scopes.bindings(container)[:1]:
        for read in scopes.reads(target):
            holder = scopes.parent(read)
            if isinstance(holder, cst.Subscript):
                if isinstance(statement := scopes.binder(holder), cst.Assign):
                    yield statement.value
            elif isinstance(holder, cst.Attribute) and holder.attr.value in _ADDING:
                yield from (one.value for one in getattr(scopes.parent(holder), "args", ())[-1:])


def given_to_field(scopes: Scopes, field: str) -> Iterator[cst.CSTNode]:
    """Yield what the constructors of dataclasses, named tuples and namespaces get for a field."""
    for given in scopes.keywords[field]:
        call = scopes.parent(given)
        if isinstance(call, cst.Call) and scopes.qualified(call.func) in _RECORDS:
            yield given.value
    for name in scopes.variables[field]:
        owner, declared = scopes.scope(name), scopes.binder(name)
        if not (isinstance(owner, cst.ClassDef) and isinstance(declared, cst.AnnAssign)):
            continue
        parts = (part for line in owner.body.body for part in _small_statements(line))
        fields = (part for part in parts if isinstance(part, cst.AnnAssign))
        position = next((i for i, one in enumerate(fields) if one is declared), None)
        for read in scopes.reads(owner.name):
            for index, given in enumerate(getattr(scopes.parent(read), "args", ())):
                if given.keyword.value == field if given.keyword else index == position:
                    yield given.value


def _small_statements(line: cst.CSTNode) -> list[cst.CSTNode]:
    return list(line.body) if isinstance(line, cst.SimpleStatementLine) else [line]
