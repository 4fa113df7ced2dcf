"""What a rule needs to describe a fix as edits to the text of one file."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import library_name
from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.domain.paths import quoted
from dynamolint.analysis.domain.tensors import Dtype
from dynamolint.analysis.interpreter import names
from dynamolint.analysis.syntax.function_facts import FunctionNode
from dynamolint.analysis.syntax.import_statements import alias_name, imported_aliases, is_import
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.analysis.syntax.places import Place
from dynamolint.analysis.syntax.sources import Source
from dynamolint.analysis.syntax.words import is_used_in
from dynamolint.api.fixes.callers import callers_of
from dynamolint.api.fixes.forms import Doubt, Form
from dynamolint.api.fixes.operands import Operands
from dynamolint.api.fixes.results import uses_of_result
from dynamolint.api.fixes.scopes import Scopes, scopes_of
from dynamolint.project.text import strings_and_comments
from dynamolint.project.trees import dotted_name, walk

Span = cst.CSTNode | tuple[cst.CSTNode, cst.CSTNode]
"""A node, or the stretch from one node to another."""

_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.Integer, cst.Float)
_CAPTURING = (
    "redirect_stdout",
    "redirect_stderr",
    "catch_warnings",
    "capsys",
    "caplog",
    "StringIO",
)
_CATCHING = ("suppress", "raises", "assertRaises", "assertRaisesRegex")


class CannotFixError(Exception):
    """A precondition of the fix cannot be shown, so the finding gets only its help."""


def require(condition: object) -> None:
    """Give up the fix unless a precondition holds."""
    if not condition:
        raise CannotFixError


class Operand(NamedTuple):
    """What holds for a tensor on every way to the code."""

    dtypes: frozenset[Dtype]
    """It includes None where the source does not say."""
    is_scalar: bool
    is_on_default_device: bool
    may_overlap: bool
    """Its elements may share memory, as after `expand`."""
    may_change: bool
    """A variable that it has come through is written in place somewhere."""
    shape: tuple[int, ...] | None
    """The sizes that the source spells out, if they are the same for all."""


class Editor:
    """What a fix asks about the code around a finding, and builds its rewrite with."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._source = frame.source
        self._lines = frame.source.syntax.positions.lines
        self._imports: list[str] = []
        self._assumed: dict[str, None] = {}

    @property
    def scopes(self) -> Scopes:
        """Where the names of the present file are bound."""
        return scopes_of(self._source.syntax)

    def _forms(
        self, node: cst.CSTNode, *, of_elements: bool = False
    ) -> tuple[frozenset[Form], Operands]:
        self.parent(node)
        walked_calls = {id(frame.call_node) for frame in self._frames()}
        operands = Operands(self._frame.run.sources, walked_calls)
        return operands.of(self._frame.site(node), of_elements=of_elements), operands

    def kinds(self, node: cst.CSTNode, *, of_elements: bool = False) -> set[str]:
        """Return what an expression may be for any caller, such as `float`, `shape` or `tensor`."""
        forms, _ = self._forms(node, of_elements=of_elements)
        return {(form.kind == "number" and form.dtype) or form.kind for form in forms}

    def tensor(self, node: cst.CSTNode) -> Operand:
        """Require a dense tensor for every caller. If that is only assumed, the fix is unsafe."""
        forms, operands = self._forms(node)
        require(forms and all(one.kind == "tensor" and one.doubt < Doubt.STRONG for one in forms))
        if any(one.doubt or one.layout is None for one in forms):
            self._assumed[f"`{quoted(self._frame.site(node))}`"] = None
        shapes = {one.shape for one in forms}
        return Operand(
            frozenset(one.dtype for one in forms),
            all(one.is_scalar for one in forms),
            all(one.is_on_default_device for one in forms),
            any(one.layout == "overlapping" for one in forms),
            any(scopes_of(at.syntax).is_changed_in_place(name) for at, name in operands.names),
            shapes.pop() if len(shapes) == 1 else None,
        )

    def has_one_caller(self, node: cst.CSTNode) -> bool:
        """Whether the project calls the function around a node from one place at most."""
        self.parent(node)
        function = self.scopes.scope(node)
        if not isinstance(function, cst.FunctionDef | cst.Lambda):
            return True
        callers = callers_of(self._frame.run.sources, self._frame.site(function))
        return len(callers.calls) <= 1 and not callers.is_handed_on

    def is_caught(self, exception: str | None) -> bool:
        """Whether code on the way here may tell it from a RuntimeError with another message."""
        raised = _built_in_exception(exception)
        if raised and (raised is StopIteration or not issubclass(raised, Exception)):
            return True  # Python itself catches these
        on_the_way = {frame.function.node for frame in self._frames() if frame.function}
        near = (scopes_of(source.syntax) for source in self._near())
        catchers = (one for scopes in near for one in _catchers(scopes, on_the_way))
        for kind, is_read in catchers:
            for name in filter(None, map(dotted_name, walk(kind))):
                caught = _built_in_exception(name)
                if caught in (Exception, BaseException) and not is_read:
                    continue
                if raised is None or (caught and issubclass(raised, caught)):
                    return True
        return False

    def needs_identity(self, node: cst.CSTNode) -> bool:
        """Whether later code writes to what an expression gives, or tests it with `is`."""
        for use in uses_of_result(self._frame.run.sources, self._frame.site(node)):
            scopes = scopes_of(use.source.syntax)
            if scopes.is_written(use.node) or _is_tested_for_identity(use.node, scopes):
                return True
        return False

    def _frames(self) -> Iterator[Frame]:
        frame: Frame | None = self._frame
        while frame is not None:
            yield frame
            frame = frame.caller

    def caller_uses(self, *words: str) -> bool:
        """Whether this file, or one that the call comes through, has one of these words."""
        return any(_has_any(source, words) for source in self._near())

    def captures_messages(self) -> bool:
        """Whether the program may read its own messages back, or raise them."""
        return self.caller_uses(*_CAPTURING)

    def _near(self) -> set[Source]:
        return {frame.source for frame in self._frames()}

    def project_uses(self, *words: str) -> bool:
        """Whether any file has one of these as a name or in a string, or is unreadable and may."""
        sources = self._frame.run.sources
        paths = dict.fromkeys(path for word in words for path in sources.files_with(word))
        return any(one is None or _has_any(one, words) for one in map(sources.parsed, paths))

    def parent(self, node: cst.CSTNode) -> cst.CSTNode:
        """Return the node that holds this one."""
        syntax, function = self._source.syntax, self._frame.function
        for top in (*([function.node] if function else []), syntax.tree):
            if parent := syntax.parents(top).get(id(node)):
                return parent
        raise CannotFixError  # it is in another file

    def _place(self, span: Span) -> Place:
        if isinstance(span, tuple):
            first, last = map(self._place, span)
            return first._replace(end_line=last.end_line, end_column=last.end_column)
        self.parent(span)
        return self._frame.site(span).place

    def text(self, node: cst.CSTNode, changes: Mapping[Any, str] | None = None) -> str:
        """Return a node as it is written, without its own parentheses, with any parts changed."""
        whole = self._place(node)
        lines = list(self._lines[whole.line - 1 : whole.end_line])
        lines[-1] = lines[-1][: whole.end_column - 1]
        edits = ((self._place(part), new) for part, new in (changes or {}).items())
        for at, new in sorted(edits, reverse=True):
            first, last = at.line - whole.line, at.end_line - whole.line
            before, after = lines[first][: at.column - 1], lines[last][at.end_column - 1 :]
            lines[first : last + 1] = [_between(before, new, after)]
        return "\n".join(lines)[whole.column - 1 :]

    def operand(self, node: cst.CSTNode) -> str:
        """Return a node's text in a form that can take an attribute or an operator."""
        text = self.text(node)
        return text if isinstance(node, _ATOMS) and "\n" not in text else f"({text})"

    def indent_of(self, statement: cst.CSTNode) -> str:
        """Return the indentation of a statement, which must have its line to itself."""
        line = self.parent(statement)
        require(isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1)
        at = self._place(statement)
        return self._lines[at.line - 1][: at.column - 1].rpartition("\f")[2]

    def statements(self, span: Span, lines: Sequence[str]) -> str:
        """Return the text that puts lines in the place of statements, and keeps their comments."""
        first, at = span[0] if isinstance(span, tuple) else span, self._place(span)
        indent = self._lines[at.line - 1][: at.column - 1].rpartition("\f")[2]
        require(not indent.strip())
        # What follows a semicolon would become a part of the last new block.
        require(not self._lines[at.end_line - 1][at.end_column - 1 :].lstrip().startswith(";"))
        lost = [one for one in self._comments(at) if not any(one in line for line in lines)]
        lines = [*lost, *lines]
        if isinstance(self.parent(first), cst.If):  # it is an `elif`
            lines = ["else:", *(self.indent_unit + line for line in lines)]
        return f"\n{indent}".join(lines)

    def _comments(self, at: Place) -> list[str]:
        old = "\n".join(self._lines[at.line - 1 : at.end_line - 1])
        return [found[0] for found in strings_and_comments(old) if found[0].startswith("#")]

    @property
    def indent_unit(self) -> str:
        """One level of this file's indentation."""
        return self._source.syntax.tree.default_indent

    def module(self, name: str) -> str:
        """Return the name of a top-level module, and import it if the file does not."""
        if names.holder(self._frame.scope, name) in (None, self._frame.module.scope):
            # An import under `TYPE_CHECKING`, or one further down this function, has not run.
            binders = self._source.syntax.top_level.binders.get(name, ())
            function = self._frame.function
            local = [part for part in walk(function.node) if is_import(part)] if function else []
            require(not any(binder.guards for binder in binders))
            require(
                all(alias_name(one) != name for part in local for one in imported_aliases(part))
            )
        if library_name(names.load(self._frame, cst.Name(name))) != name:
            tree = self._source.syntax.tree
            used = (
                part for part in walk(tree) if isinstance(part, cst.Name) and part.value == name
            )
            require(not any(self._is_variable(part) for part in used))
            self._imports.append(name)
        return name

    def _is_variable(self, name: cst.Name) -> bool:
        part: cst.CSTNode = name
        holder = self.parent(part)
        while isinstance(holder, cst.Attribute) and holder.attr is not part:
            part, holder = holder, self.parent(holder)
        return not isinstance(holder, cst.ImportFrom | cst.Attribute)

    def first_of(self, *fixes: Callable[[Editor], Rewrite]) -> Rewrite:
        """Return the rewrite of the first fix whose preconditions hold."""
        for fix in fixes:
            with suppress(CannotFixError):
                return fix(Editor(self._frame))
        raise CannotFixError

    def rewrite(
        self,
        title: str,
        changes: Mapping[Any, str],
        *,
        is_safe: bool,
        since: str = "2.0",
    ) -> Rewrite:
        """Replace each `Span` by a text."""
        edits = []
        for target, text in changes.items():
            at = self._place(target)
            require(all(comment in text for comment in self._comments(at)))
            before = self._lines[at.line - 1][: at.column - 1][-1:]
            after = self._lines[at.end_line - 1][at.end_column - 1 :][:1]
            edits.append(
                (at, _between(before, text, after).removeprefix(before).removesuffix(after))
            )
        edits += [
            (self._place_for_imports(), f"import {name}\n") for name in dict.fromkeys(self._imports)
        ]
        if self._assumed:
            title += (
                f" (this needs a dense tensor for {' and '.join(self._assumed)} from every caller)"
            )
        return Rewrite(title, is_safe and not self._assumed, tuple(edits), since)

    def _place_for_imports(self) -> Place:
        """Return the start of the first statement after the docstring and `__future__` imports."""
        for node in statements_of(self._source.syntax.tree):
            is_docstring = isinstance(node, cst.Expr) and isinstance(node.value, cst.BaseString)
            is_future = (
                is_import(node) and dotted_name(getattr(node, "module", None)) == "__future__"
            )
            if not is_docstring and not is_future:
                at = self._place(next(iter(getattr(node, "decorators", ())), node))
                require(self._lines[at.line - 1][: at.column - 1].strip() in ("", "@"))
                return Place(at.path, at.line, 1, at.line, 1)
        raise CannotFixError


def _has_any(source: Source, words: Sequence[str]) -> bool:
    return any(is_used_in(source, word, as_whole_name=True) for word in words)


def _between(before: str, text: str, after: str) -> str:
    """In `return(x)` and `x[0]if y`, only the brackets kept the words apart."""
    return before + " " * before[-1:].isalnum() + text + " " * after[:1].isalnum() + after


def _built_in_exception(name: str | None) -> type[BaseException] | None:
    found = getattr(builtins, name or "", None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None


def _is_aside(handler: cst.ExceptHandler, scopes: Scopes, on_the_way: set[FunctionNode]) -> bool:
    """Whether it is in another method, which tries imported functions without its object."""
    method, attempt = scopes.scope(handler), scopes.parent(handler)
    if not isinstance(method, cst.FunctionDef) or not isinstance(attempt, cst.Try):
        return False
    if method in on_the_way or not isinstance(scopes.scope(method.name), cst.ClassDef):
        return False
    names = {one.name.value for one in on_the_way if isinstance(one, cst.FunctionDef)}
    calls = [part for part in walk(attempt.body) if isinstance(part, cst.Call)]
    callees = [scopes.qualified(call.func) for call in calls]
    given = {
        (dotted_name(one.value) or "").partition(".")[0] for call in calls for one in call.args
    }
    is_imported = all(name and name.rpartition(".")[2] not in names for name in callees)
    return is_imported and "self" not in given


def _catchers(scopes: Scopes, on_the_way: set[FunctionNode]) -> Iterator[tuple[cst.CSTNode, bool]]:
    """Yield each expression that names what to catch, and whether the exception is looked at."""
    handlers = (one for one in scopes.handlers if not _is_aside(one, scopes, on_the_way))
    yield from ((one.type, one.name is not None) for one in handlers if one.type)
    for word in _CATCHING:
        for use in (*scopes.variables[word], *scopes.attributes[word]):
            yield from ((one.value, False) for one in getattr(scopes.parent(use), "args", ()))


def _is_tested_for_identity(node: cst.CSTNode, scopes: Scopes) -> bool:
    holder = scopes.parent(node)
    link = holder.comparisons[0] if isinstance(holder, cst.Comparison) else holder
    return (
        isinstance(link, cst.ComparisonTarget)
        and isinstance(link.operator, cst.Is | cst.IsNot)
        and dotted_name(link.comparator) != "None"
    )
