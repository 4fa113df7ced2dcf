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
from dynamolint.project.trees import children, dotted_name

Guard = tuple[cst.BaseExpression | cst.Try | cst.TryStar | None, bool]
"""A test and the outcome that a statement needs.

A `try` around optional imports tests whether they succeed. Any other `except` clause has no test.
"""


# Statements that change how Dynamo treats a function, or that set a switch of torch and so have no
# name of the project to hang on.
_MARKING_CALLS = frozenset({"allow_in_graph", "assume_constant_result"})


_CONFIGURED = ("_dynamo", "_functorch", "_inductor", "compiler")


_CONFIGS = tuple(f"torch.{package}.config." for package in _CONFIGURED)


_SETTERS = frozenset(
    {"set_anomaly_enabled", "set_detect_anomaly", "set_default_device", "set_default_tensor_type"}
)


_HOLDERS_OF_STATEMENTS = (
    cst.BaseCompoundStatement,
    cst.BaseSuite,
    cst.Else,
    cst.MatchCase,
    cst.SimpleStatementLine,
)


def may_set_switches(text: str) -> bool:
    """Whether a file may have `TopLevel.switches`. Its tree decides, and this saves parsing."""
    return any(setter in text for setter in _SETTERS) or (
        "config" in text and any(package in text for package in _CONFIGURED)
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
        elif isinstance(node, cst.Assign | cst.Expr):
            head = node.targets[0].target if isinstance(node, cst.Assign) else node.value
            if type(head) is cst.Name:
                if (dotted_name(node.value) or "").partition(".")[0] in self.aliases:
                    self.aliases[head.value] = full_name(node.value, self.aliases)
                return
            name = full_name(head.func if isinstance(head, cst.Call) else head, self.aliases)
            if name.startswith(_CONFIGS) or name.rpartition(".")[2] in _SETTERS:
                self.switches.append(statement)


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
