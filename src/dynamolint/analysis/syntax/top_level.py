"""A module's top-level statements, by the global that each concerns."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import libcst as cst

from dynamolint.analysis.syntax.import_statements import (
    alias_name,
    full_name,
    imported_aliases,
    imported_names,
    is_import,
    optional_imports,
)
from dynamolint.analysis.syntax.nodes import assigned_targets, root_name, statements_of
from dynamolint.analysis.syntax.switching import sets_switch
from dynamolint.project.trees import children, dotted_name

Guard = tuple[cst.BaseExpression | cst.Try | cst.TryStar | None, bool]
"""A test and the outcome that a statement needs.

A `try` around optional imports tests whether they succeed. Any other `except` clause has no test.
"""


# Calls that change how Dynamo treats the function that they are given.
_MARKING_CALLS = frozenset({"allow_in_graph", "assume_constant_result"})


_HOLDERS_OF_STATEMENTS = (
    cst.BaseCompoundStatement,
    cst.BaseSuite,
    cst.Else,
    cst.MatchCase,
    cst.SimpleStatementLine,
)


@dataclass(frozen=True, eq=False)
class TopStatement:
    """A statement that runs on import, with the tests around it and the names that it binds."""

    index: int
    node: cst.CSTNode
    guards: tuple[Guard, ...]
    binds: tuple[str, ...]


@dataclass
class TopLevel:
    """A module's statements by the global that they concern, so that one can be evaluated alone."""

    may_switch: bool
    """Whether the text has any word of a switch."""
    statements: list[TopStatement] = field(default_factory=list)
    binders: dict[str, list[TopStatement]] = field(default_factory=lambda: defaultdict(list))
    mutators: dict[str, list[TopStatement]] = field(default_factory=lambda: defaultdict(list))
    switches: list[TopStatement] = field(default_factory=list)
    """Those that set a config flag or a global mode of torch."""
    imports: list[TopStatement] = field(default_factory=list)
    star_imports: list[TopStatement] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    """The dotted name behind each global that is imported, or is assigned what is imported."""
    has_relative_import: bool = False

    @property
    def definitions(self) -> list[TopStatement]:
        """The `def` and `class` statements."""
        return [s for s in self.statements if isinstance(s.node, cst.FunctionDef | cst.ClassDef)]

    def add_suite(self, suite: cst.BaseSuite | cst.Module, guards: tuple[Guard, ...]) -> None:
        """Add the statements of a block that runs under these guards."""
        for node in statements_of(suite):
            if isinstance(node, cst.If):
                self._add_branches(node, guards)
            elif isinstance(node, cst.Try | cst.TryStar):
                self._add_attempt(node, guards)
            else:
                self._add(node, guards)

    def _add_attempt(self, node: cst.Try | cst.TryStar, guards: tuple[Guard, ...]) -> None:
        test = node if optional_imports(node) else None
        on_success = (*guards, (test, True)) if test else guards
        self.add_suite(node.body, on_success)
        for handler in node.handlers:
            self.add_suite(handler.body, (*guards, (test, False)))
        for clause, needed in ((node.orelse, on_success), (node.finalbody, guards)):
            if clause is not None:
                self.add_suite(clause.body, needed)

    def _add_branches(self, branch: cst.If | cst.Else | None, guards: tuple[Guard, ...]) -> None:
        while isinstance(branch, cst.If):
            self.add_suite(branch.body, (*guards, (branch.test, True)))
            guards, branch = (*guards, (branch.test, False)), branch.orelse
        if branch is not None:
            self.add_suite(branch.body, guards)

    def _add(self, node: cst.CSTNode, guards: tuple[Guard, ...]) -> None:
        statement = TopStatement(len(self.statements), node, guards, _bound_names(node))
        self.statements.append(statement)
        for name in statement.binds:
            self.binders[name].append(statement)
        for name in _mutated_names(node):
            self.mutators[name].append(statement)
        if is_import(node):
            self.imports.append(statement)
            self.aliases |= imported_names(node)
        if isinstance(node, cst.ImportFrom):
            self.has_relative_import |= bool(node.relative)
            if isinstance(node.names, cst.ImportStar):
                self.star_imports.append(statement)
        elif isinstance(node, cst.Assign) and type(head := node.targets[0].target) is cst.Name:
            if (dotted_name(node.value) or "").partition(".")[0] in self.aliases:
                self.aliases[head.value] = full_name(node.value, self.aliases)
        elif self.may_switch and sets_switch(node, self.aliases, self._definition):
            self.switches.append(statement)

    def _definition(self, name: str) -> cst.CSTNode | None:
        binders = self.binders.get(name)
        return binders[-1].node if binders else None


def _bound_names(node: cst.CSTNode) -> tuple[str, ...]:
    if isinstance(node, cst.FunctionDef | cst.ClassDef):
        return (node.name.value,)
    if is_import(node):
        return tuple(map(alias_name, imported_aliases(node)))
    names = [target.value for target in assigned_targets(node) if isinstance(target, cst.Name)]
    if isinstance(node, _HOLDERS_OF_STATEMENTS):
        names += [name for child in children(node) for name in _bound_names(child)]
    return tuple(dict.fromkeys(names))


def _mutated_names(node: cst.CSTNode) -> set[str]:
    changed: list[cst.CSTNode] = [t for t in assigned_targets(node) if type(t) is not cst.Name]
    call = node.value if isinstance(node, cst.Expr | cst.Assign) else None
    if isinstance(node, cst.For):
        changed.append(node.iter)
    elif isinstance(call, cst.Call):
        called = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
        verb = dotted_name(called) or ""
        if verb in _MARKING_CALLS:
            changed += [argument.value for argument in call.args]
        elif called is not call.func and (type(node) is cst.Expr or verb.startswith("register_")):
            changed.append(call.func)
    return {root.value for root in map(root_name, changed) if root is not None}
