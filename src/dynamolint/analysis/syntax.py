"""What can be read off a tree without following the program. Each fact is computed once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import libcst as cst

from dynamolint.analysis.function_facts import FunctionFacts, FunctionNode, assigned_targets
from dynamolint.analysis.outlines import names_compile
from dynamolint.project.positions import Positions
from dynamolint.project.trees import children, dotted_name, walk

Guard = tuple[cst.BaseExpression | None, bool]
"""A test and the outcome that a statement needs. An `except` clause has no test."""

# Statements that change how Dynamo treats a function, or that start with `torch.` and so have no
# name of the project to hang on.
_MARKING_CALLS = frozenset({"allow_in_graph", "assume_constant_result"})
_SWITCH_WORDS = frozenset(
    {"_dynamo", "triton", "set_detect_anomaly", "set_default_device", "set_default_tensor_type"}
)
_HOLDERS_OF_STATEMENTS = (
    cst.BaseCompoundStatement,
    cst.BaseSuite,
    cst.Else,
    cst.MatchCase,
    cst.SimpleStatementLine,
)


def statements_of(suite: cst.BaseSuite | cst.Module) -> Iterator[cst.CSTNode]:
    for statement in suite.body:
        if type(statement) is cst.SimpleStatementLine:
            yield from statement.body
        else:
            yield statement


def is_import(node: cst.CSTNode) -> bool:
    # Lazy imports have no class before LibCST 1.9.
    return type(node).__name__ in ("Import", "ImportFrom", "LazyImport", "LazyImportFrom")


def imported_aliases(node: Any) -> Sequence[cst.ImportAlias]:
    return () if type(node.names) is cst.ImportStar else tuple(node.names)


def alias_name(alias: cst.ImportAlias) -> str:
    """Return the name that an import binds."""
    return (dotted_name(alias.asname.name if alias.asname else alias.name) or "").split(".")[0]


def root_name(node: cst.CSTNode) -> cst.Name | None:
    """Return `a` for `a.b[0].c()`."""
    while isinstance(node, cst.Attribute | cst.Subscript | cst.Call):
        node = node.func if isinstance(node, cst.Call) else node.value
    return node if isinstance(node, cst.Name) else None


@dataclass(frozen=True, eq=False)
class TopStatement:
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
    star_imports: list[cst.ImportFrom] = field(default_factory=list)
    has_relative_import: bool = False

    @property
    def definitions(self) -> list[TopStatement]:
        return [s for s in self.statements if isinstance(s.node, cst.FunctionDef | cst.ClassDef)]

    def add_suite(self, suite: cst.BaseSuite | cst.Module, guards: tuple[Guard, ...]) -> None:
        for node in statements_of(suite):
            if isinstance(node, cst.If):
                self._add_branches(node, guards)
            elif isinstance(node, cst.Try | cst.TryStar):
                self.add_suite(node.body, guards)
                for handler in node.handlers:
                    self.add_suite(handler.body, (*guards, (None, False)))
                for clause in (node.orelse, node.finalbody):
                    if clause is not None:
                        self.add_suite(clause.body, guards)
            else:
                self._add(node, guards)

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
        if isinstance(node, cst.ImportFrom):
            self.has_relative_import |= bool(node.relative)
            if isinstance(node.names, cst.ImportStar):
                self.star_imports.append(node)
        elif isinstance(node, cst.Assign | cst.Expr):
            head = node.targets[0].target if isinstance(node, cst.Assign) else node.value
            parts = (dotted_name(head.func if isinstance(head, cst.Call) else head) or "").split(
                "."
            )
            if _SWITCH_WORDS.intersection(parts) or any("config" in part for part in parts[:-1]):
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


class Syntax:
    def __init__(self, tree: cst.Module, positions: Positions) -> None:
        self.tree = tree
        self.positions = positions
        self.literals: dict[int, Any] = {}
        self._functions: dict[int, FunctionFacts] = {}
        self._identifiers: dict[int, frozenset[str]] = {}
        self._quoted: dict[int, cst.BaseExpression | None] = {}
        self._reassigned: dict[tuple[int, str], bool] = {}
        self._compiling: dict[int, bool] = {}
        self._written: dict[int, str] = {}
        self._parents: dict[int, dict[int, cst.CSTNode]] = {}

    @cached_property
    def top_level(self) -> TopLevel:
        top_level = TopLevel()
        top_level.add_suite(self.tree, ())
        return top_level

    def parents(self, top: cst.CSTNode) -> dict[int, cst.CSTNode]:
        """Return the parent of each node below `top`."""
        if id(top) not in self._parents:
            self._parents[id(top)] = {id(c): node for node in walk(top) for c in children(node)}
        return self._parents[id(top)]

    def function(self, node: FunctionNode) -> FunctionFacts:
        facts = self._functions.get(id(node))
        if facts is None:
            facts = self._functions[id(node)] = FunctionFacts(node)
        return facts

    def identifiers(self, node: cst.CSTNode) -> frozenset[str]:
        """Return every name and attribute name that is written in `node`."""
        if id(node) not in self._identifiers:
            names = (below.value for below in walk(node) if type(below) is cst.Name)
            self._identifiers[id(node)] = frozenset(names)
        return self._identifiers[id(node)]

    def uses(self, node: cst.CSTNode, names: Collection[str]) -> bool:
        """Whether one of these is among a node's identifiers. The text mostly says no at once."""
        text = self._lines_of(node)
        return any(name in text for name in names) and not self.identifiers(node).isdisjoint(names)

    def may_compile(self, node: cst.CSTNode) -> bool:
        if id(node) not in self._compiling:
            self._compiling[id(node)] = names_compile(self._lines_of(node))
        return self._compiling[id(node)]

    def _lines_of(self, node: cst.CSTNode) -> str:
        if id(node) not in self._written:
            first = next(iter(getattr(node, "decorators", ())), node)
            start, end = self.positions.span(first).line, self.positions.span(node).end_line
            self._written[id(node)] = "\n".join(self.positions.lines[start - 1 : end])
        return self._written[id(node)]

    def quoted(self, node: cst.SimpleString) -> cst.BaseExpression | None:
        """Return the annotation that is written in a string."""
        if id(node) not in self._quoted:
            text = node.raw_value.strip()
            try:
                self._quoted[id(node)] = cst.parse_expression(text) if len(text) < 200 else None
            except (cst.ParserSyntaxError, cst.CSTValidationError):
                self._quoted[id(node)] = None
        return self._quoted[id(node)]

    def reassigns(self, node: cst.CSTNode, attribute: str) -> bool:
        """Whether a method of this class sets the attribute outside `__init__`."""
        key = (id(node), attribute)
        if key not in self._reassigned:
            assert isinstance(node, cst.ClassDef)
            self._reassigned[key] = any(
                isinstance(target, cst.Attribute) and target.attr.value == attribute
                for method in statements_of(node.body)
                if isinstance(method, cst.FunctionDef) and method.name.value != "__init__"
                if attribute in self._lines_of(method)
                for target in self.function(method).targets
            )
        return self._reassigned[key]
