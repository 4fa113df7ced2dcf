"""What can be read off a tree without following the program. Each fact is computed once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import libcst as cst

from dynamolint.analysis.function_facts import FunctionFacts, FunctionNode, assigned_targets
from dynamolint.analysis.outlines import import_aliases, names_compile
from dynamolint.project.imports import ALWAYS_INSTALLED
from dynamolint.project.positions import Positions
from dynamolint.project.trees import children, dotted_name, walk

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
_CATCHING_IMPORTS = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
_CONSTRUCTORS = frozenset({"__init__", "__post_init__", "__set_name__"})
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


def imported_names(node: Any) -> dict[str, str]:
    """Return the dotted name behind each name that a node binds, if it is an absolute import."""
    if not is_import(node) or getattr(node, "relative", None):
        return {}
    prefix = f"{dotted_name(node.module)}." if hasattr(node, "module") else ""
    return {
        alias_name(one): prefix + ((one.asname and dotted_name(one.name)) or alias_name(one))
        for one in imported_aliases(node)
    }


def full_name(node: cst.CSTNode | None, aliases: Mapping[str, str]) -> str:
    """Return `torch.nn.Linear` for `nn.Linear`, and an empty string for what is no dotted name."""
    first, dot, rest = (dotted_name(node) or "").partition(".")
    return aliases.get(first, first) + dot + rest


def optional_imports(node: cst.Try | cst.TryStar) -> list[cst.CSTNode]:
    """Return the statements in a `try` whose import may fail without ending the program."""
    imports = [
        statement
        for statement in statements_of(node.body)
        if (is_import(statement) and not _is_always_installed(statement))
        or _imports_by_call(statement)
    ]
    return imports if imports and any(map(_survives_failed_import, node.handlers)) else []


def _imports_by_call(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Assign | cst.Expr) and any(
        type(part) is cst.Name and part.value in ("import_module", "__import__")
        for part in walk(node.value)
    )


def _is_always_installed(node: cst.CSTNode) -> bool:
    names = imported_names(node).values()
    return bool(names) and all(name.partition(".")[0] in ALWAYS_INSTALLED for name in names)


def _survives_failed_import(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> bool:
    catches = handler.type is None or any(
        type(part) is cst.Name and part.value in _CATCHING_IMPORTS for part in walk(handler.type)
    )
    return catches and not any(type(one) is cst.Raise for one in statements_of(handler.body))


def may_set_switches(text: str) -> bool:
    """Whether a file may have `TopLevel.switches`. Its tree decides, and this saves parsing."""
    return any(setter in text for setter in _SETTERS) or (
        "config" in text and any(package in text for package in _CONFIGURED)
    )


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
    """Those that set a config flag or a global mode of torch."""
    imports: list[TopStatement] = field(default_factory=list)
    star_imports: list[TopStatement] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    """The dotted name behind each global that is imported, or is assigned what is imported."""
    has_relative_import: bool = False

    @property
    def definitions(self) -> list[TopStatement]:
        return [s for s in self.statements if isinstance(s.node, cst.FunctionDef | cst.ClassDef)]

    def add_suite(self, suite: cst.BaseSuite | cst.Module, guards: tuple[Guard, ...]) -> None:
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
        """Whether this code names `compile`, under that name or one that the file gives it."""
        if id(node) not in self._compiling:
            is_named = names_compile(self._lines_of(node))
            self._compiling[id(node)] = is_named or self.uses(node, self._compile_aliases)
        return self._compiling[id(node)]

    @cached_property
    def _compile_aliases(self) -> set[str]:
        text = "\n".join(self.positions.lines)
        if "compile" not in text:
            return set()
        # An import may be in any function, and the outline finds those without building bodies.
        imported = {alias for name, alias in import_aliases(text) if name == "compile"}
        assigned = self.top_level.aliases.items()
        return imported | {alias for alias, name in assigned if name == "torch.compile"}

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
        """Whether a method of this class sets the attribute outside its constructor."""
        key = (id(node), attribute)
        if key not in self._reassigned:
            assert isinstance(node, cst.ClassDef)
            self._reassigned[key] = any(
                isinstance(target, cst.Attribute) and target.attr.value == attribute
                for method in statements_of(node.body)
                if isinstance(method, cst.FunctionDef) and method.name.value not in _CONSTRUCTORS
                if attribute in self._lines_of(method)
                for target in self.function(method).targets
            )
        return self._reassigned[key]
