"""Which top-level statements of a file may change which of its globals, through calls too."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import libcst as cst

from dynamolint.analysis.syntax.nodes import assigned_targets, root_name, statements_of
from dynamolint.analysis.syntax.top_level import TopStatement
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.project.trees import dotted_name, walk

ANY_NAME = "*"
_REACHING_GLOBALS = frozenset({"globals", "exec", "sys.modules"})
_ACTING = (cst.Expr, cst.For, cst.With)


class Changers(NamedTuple):
    """The statements, by the name of the global."""

    touching: dict[str, list[TopStatement]]
    """They may change the object that it holds, or they call it."""
    rebinding: dict[str, list[TopStatement]]
    """They may give it another value. Those that compute the name are under `ANY_NAME`."""


_KNOWN: WeakKeyDictionary[Syntax, Changers] = WeakKeyDictionary()


def changers_in(syntax: Syntax) -> Changers:
    """Return the changers that run on import. What leads to compiling is left to the roots."""
    if syntax not in _KNOWN:
        found = _KNOWN[syntax] = Changers(defaultdict(list), defaultdict(list))
        for statement in syntax.top_level.statements:
            if not is_for_scripts(syntax, statement):
                touched, rebound = _effects(
                    syntax, statement.node, _parts_that_run(syntax, statement.node)
                )
                for name in touched:
                    found.touching[name].append(statement)
                for name in rebound:
                    found.rebinding[name].append(statement)
    return _KNOWN[syntax]


def changes_globals(syntax: Syntax, function: cst.CSTNode) -> bool:
    """Whether a function may change a variable of its own file."""
    touched, rebound = _effects(syntax, function, [function])
    binders = (binder for name in touched for binder in syntax.top_level.binders.get(name, ()))
    return bool(rebound) or any(isinstance(b.node, cst.Assign | cst.AnnAssign) for b in binders)


def is_for_scripts(syntax: Syntax, statement: TopStatement) -> bool:
    """Whether a test of `__name__` keeps a statement from running on import."""
    tests = (
        test for test, needed in statement.guards if isinstance(test, cst.BaseExpression) and needed
    )
    return any("__name__" in syntax.identifiers(test) for test in tests)


def _effects(
    syntax: Syntax, statement: cst.CSTNode, parts: Iterable[cst.CSTNode]
) -> tuple[set[str], set[str]]:
    touched: set[str] = set()
    rebound: set[str] = set()
    pending = list(parts)
    for part in pending:
        if syntax.may_compile(part):
            return set(), set()
        names = {name for below in walk(part) for name in _touched_by(syntax, below)}
        rebound.update(name for below in walk(part) for name in _rebound_by(below))
        if isinstance(part, cst.FunctionDef):
            names -= syntax.function(part).local_names
        for name in names - touched:
            for binder in syntax.top_level.binders.get(name, ()):
                if isinstance(binder.node, cst.FunctionDef):
                    pending.append(binder.node)
                touched.update(_aliased_by(binder.node))
        touched |= names
    if isinstance(statement, cst.ClassDef) and any(map(_is_subclass_hook, pending)):
        touched.update(filter(None, (dotted_name(base.value) for base in statement.bases)))
    return touched, rebound


def _parts_that_run(syntax: Syntax, statement: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if isinstance(statement, cst.FunctionDef | cst.ClassDef):
        yield from statement.decorators
    elif isinstance(statement, _ACTING) or any(
        type(target) is not cst.Name for target in assigned_targets(statement)
    ):
        yield statement
    elif isinstance(statement, cst.Assign) and isinstance(statement.value, cst.Call):
        binders = syntax.top_level.binders.get(dotted_name(statement.value.func) or "", ())
        yield from (one.node for one in binders if isinstance(one.node, cst.FunctionDef))
    for base in statement.bases if isinstance(statement, cst.ClassDef) else ():
        for binder in syntax.top_level.binders.get(dotted_name(base.value) or "", ()):
            if isinstance(binder.node, cst.ClassDef):
                yield from filter(_is_subclass_hook, statements_of(binder.node.body))


def _aliased_by(node: cst.CSTNode) -> list[str]:
    """Return the name whose object, or a part of it, an assignment gives a second name."""
    match node:
        case cst.Assign(value=cst.Call(func=cst.Name("vars"), args=[cst.Arg(value=held)])):
            root = root_name(held)
        case cst.Assign(value=cst.Name() | cst.Attribute() | cst.Subscript() as held):
            root = root_name(held)
        case _:
            root = None
    return [root.value] if root else []


def _is_subclass_hook(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.FunctionDef) and node.name.value == "__init_subclass__"


def _touched_by(syntax: Syntax, node: cst.CSTNode) -> Iterator[str]:
    """Yield the names whose objects one node stores into, or calls only for the effect."""
    parts: list[cst.CSTNode] = [t for t in assigned_targets(node) if type(t) is not cst.Name]
    match node:
        case cst.Expr(value=cst.Call() as call):
            parts += [call, *(given.value for given in call.args)]
        case cst.Decorator(decorator=decorator):
            parts.append(decorator)
    for part in parts:
        root = root_name(part)
        if root is not None:
            yield from syntax.identifiers(part) if root.value == "vars" else [root.value]


def _rebound_by(node: cst.CSTNode) -> Iterator[str]:
    match node:
        case cst.Global(names=names):
            yield from (item.name.value for item in names)
        case cst.Call(func=head) | cst.Subscript(value=head):
            if dotted_name(head) in _REACHING_GLOBALS:
                yield ANY_NAME
