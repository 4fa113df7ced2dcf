"""What can be read off a tree without following the program. Each fact is computed once."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.syntax.control_flow import VERBS, is_operator, may_name_operator
from dynamolint.analysis.syntax.function_facts import FunctionFacts, FunctionNode
from dynamolint.analysis.syntax.import_statements import full_name
from dynamolint.analysis.syntax.late_imports import LateImports
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.analysis.syntax.outlines import import_aliases, names_compile
from dynamolint.analysis.syntax.root_words import root_words
from dynamolint.analysis.syntax.switching import may_set_switches
from dynamolint.analysis.syntax.top_level import TopLevel
from dynamolint.project.positions import Positions
from dynamolint.project.trees import children, walk

_CONSTRUCTORS = frozenset({"__init__", "__post_init__", "__set_name__"})


class Syntax:
    """One file's tree, and what has been read off it."""

    def __init__(self, tree: cst.Module, positions: Positions) -> None:
        self.tree = tree
        self.positions = positions
        self.literals: dict[int, Any] = {}
        self._functions: dict[int, FunctionFacts] = {}
        self._identifiers: dict[int, frozenset[str]] = {}
        self._quoted: dict[int, cst.BaseExpression | None] = {}
        self._reassigned: dict[tuple[int, str, str], bool] = {}
        self._compiling: dict[int, bool] = {}
        self._written: dict[int, str] = {}
        self._parents: dict[int, dict[int, cst.CSTNode]] = {}

    @cached_property
    def top_level(self) -> TopLevel:
        """The statements that run on import."""
        top_level = TopLevel(may_set_switches("\n".join(self.positions.lines)))
        top_level.add_suite(self.tree, ())
        return top_level

    @cached_property
    def late_imports(self) -> LateImports:
        """The imports that it makes in functions and by calls."""
        return LateImports(self.tree, self._lines_of)

    def parents(self, top: cst.CSTNode) -> dict[int, cst.CSTNode]:
        """Return the parent of each node below `top`."""
        if id(top) not in self._parents:
            self._parents[id(top)] = {id(c): node for node in walk(top) for c in children(node)}
        return self._parents[id(top)]

    def function(self, node: FunctionNode) -> FunctionFacts:
        """Return the facts of a function in this file."""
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
        """Whether one of these is among a node's identifiers. A root word may be a string too."""
        text = self._lines_of(node)
        written = {name for name in names if name in text}  # it mostly says no at once
        if written and not self.identifiers(node).isdisjoint(written):
            return True
        words = written & root_words()
        return self._fetches(node, written) or (
            bool(words)
            and any(type(one) is cst.SimpleString and one.raw_value in words for one in walk(node))
        )

    def _fetches(self, node: cst.CSTNode, names: Collection[str]) -> bool:
        """Whether this code reads one of these attributes with `getattr`."""
        text = self._lines_of(node)
        if "getattr" not in text or not any(f"{q}{n}{q}" in text for n in names for q in "'\""):
            return False
        for below in walk(node):
            match below:
                case cst.Call(
                    func=cst.Name(value="getattr"),
                    args=[_, cst.Arg(value=cst.SimpleString(raw_value=name)), *_],
                ) if name in names:
                    return True
        return False

    def may_compile(self, node: cst.CSTNode) -> bool:
        """Whether this code names `compile`, the file's alias of it, or a framework's root word."""
        if id(node) not in self._compiling:
            is_named = names_compile(self._lines_of(node)) or self._fetches(node, ["compile"])
            others = self._compile_aliases | root_words()
            self._compiling[id(node)] = is_named or self.uses(node, others) or self._branches(node)
        return self._compiling[id(node)]

    def _branches(self, node: cst.CSTNode) -> bool:
        """Whether this code names a control-flow operator, which compiles by itself."""
        if not self._operator_words or not self.uses(node, self._operator_words):
            return False
        called = (one.func for one in walk(node) if type(one) is cst.Call)
        return any(is_operator(full_name(one, self.top_level.aliases)) for one in called)

    @cached_property
    def _operator_words(self) -> frozenset[str]:
        if not may_name_operator("\n".join(self.positions.lines)):
            return frozenset()
        aliases = self.top_level.aliases.items()
        return VERBS | {alias for alias, name in aliases if is_operator(name)}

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
                self._quoted[id(node)] = (
                    cst.parse_expression(text) if len(text) < policy.TEXT else None
                )
            except (cst.ParserSyntaxError, cst.CSTValidationError):
                self._quoted[id(node)] = None
        return self._quoted[id(node)]

    def reassigns(self, node: cst.CSTNode, attribute: str, below: str = "") -> bool:
        """Whether a method of this class sets the attribute outside its constructor.

        With `below`, only that method counts, and those which it names.
        """
        key = (id(node), attribute, below)
        if key not in self._reassigned:
            assert isinstance(node, cst.ClassDef)
            methods = [one for one in statements_of(node.body) if isinstance(one, cst.FunctionDef)]
            self._reassigned[key] = any(
                isinstance(target, cst.Attribute) and target.attr.value == attribute
                for method in methods
                if method.name.value not in _CONSTRUCTORS and attribute in self._lines_of(method)
                if not below or self._leads_to(methods, below, method)
                for target in self.function(method).targets
            )
        return self._reassigned[key]

    def _leads_to(self, methods: list[cst.FunctionDef], first: str, last: cst.FunctionDef) -> bool:
        reached = [one for one in methods if one.name.value == first]
        for method in reached:
            named = self.identifiers(method)
            reached += [one for one in methods if one.name.value in named and one not in reached]
        return last in reached
