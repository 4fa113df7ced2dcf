"""Every call of a function that the project's text shows, whether or not a walk comes to it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.syntax.import_statements import is_import
from dynamolint.analysis.syntax.sources import Site, Source, Sources
from dynamolint.api.fixes.scopes import scopes_of
from dynamolint.project.trees import dotted_name

# A name in more files than this is too common for its callers to be told from those of others.
_MAX_FILES = 30
_PASSING_ARGUMENTS_ON = frozenset(
    {"torch.compile", "torch.no_grad", "torch.enable_grad", "torch.inference_mode"}
)
_RETURNING_THE_MODULE = frozenset({"to", "cuda", "cpu", "eval", "train", "half", "float", "double"})
_CALLING_THE_FIRST_ARGUMENT = frozenset({"functools.partial", "builtins.map", "itertools.starmap"})
_CALLED_ON_THE_INSTANCE = ("forward", "__call__")


class Caller(NamedTuple):
    """One call of a function."""

    source: Source
    call: cst.Call
    implied: int
    """How many parameters, such as `self`, the call fills without naming them.

    It is one less where the function is itself the first argument, as of `partial`.
    """


@dataclass
class Callers:
    """The calls of a function that the trees show."""

    calls: list[Caller] = field(default_factory=list)
    are_all: bool = True
    """No code outside the project's text can be expected to call it."""
    is_handed_on: bool = False
    """The project passes the function itself somewhere, to be called with who knows what."""


def callers_of(sources: Sources, function: Site) -> Callers:
    """Search the project for the calls of a function."""
    key = callers_of, function.node
    if key not in sources.answers:
        sources.answers[key] = _Search(sources, function).found
    found: Callers = sources.answers[key]
    return found


def argument_for(caller: Caller, position: int | None, name: str) -> cst.Arg | None:
    """Return the argument that fills a parameter, or a starred one that may."""
    arguments = caller.call.args
    if position is not None and position < caller.implied:
        return cst.Arg(value=caller.call, star="*")
    positional = [one for one in arguments if not one.keyword and one.star != "**"]
    for index, one in enumerate(positional if position is not None else (), start=caller.implied):
        if one.star or index == position:
            return one
    named = (one for one in arguments if dotted_name(one.keyword) == name)
    return next(named, None) or next((one for one in arguments if one.star == "**"), None)


class _Search:
    def __init__(self, sources: Sources, function: Site) -> None:
        self._sources, self._followed = sources, set[tuple[int, bool]]()
        self.found = Callers()
        source, node = function.source, function.node
        self._implied, self._method = 0, ""
        if not isinstance(node, cst.FunctionDef):
            self._follow(function)
            return
        scopes = scopes_of(source.syntax)
        marks = [mark.decorator for mark in node.decorators]
        names = {scopes.qualified(getattr(mark, "func", mark)) for mark in marks}
        owner = scopes.scope(node.name)
        if isinstance(owner, cst.ClassDef):
            self._implied = int("builtins.staticmethod" not in names)
            self._follow_method(source, owner, node.name.value)
        else:
            self._follow_variable(source, node.name)
        is_plain = not self._implied and names <= _PASSING_ARGUMENTS_ON
        self.found.are_all &= is_plain and bool(self.found.calls)

    def _follow_method(self, source: Source, owner: cst.ClassDef, name: str) -> None:
        self.found.are_all = False  # subclasses and frameworks call methods
        self._method = name
        if name in ("__init__", *_CALLED_ON_THE_INSTANCE):
            self._follow_variable(source, owner.name, is_class=name != "__init__")
            return
        for other in (source, *self._others(source, name)):
            for attribute in scopes_of(other.syntax).attributes[name]:
                if dotted_name(attribute.value) == owner.name.value and self._implied:
                    self.found.is_handed_on = True
                else:
                    self._follow(Site(other, attribute))

    def _others(self, source: Source, name: str) -> Iterator[Source]:
        """Yield the other files that may use a name without defining one like it."""
        word, own = re.compile(rf"\b{name}\b"), re.compile(rf"^(def|class) {name}\b", re.MULTILINE)
        using = (
            path
            for path in self._sources.files_with(name)
            if path != source.path and word.search(text := self._sources.text(path))
            if f".{name}" in text or f"{name} as " in text or not own.search(text)
        )
        paths = list(islice(using, _MAX_FILES + 1))
        for path in paths if len(paths) <= _MAX_FILES else ():
            if other := self._sources.parsed(path):
                yield other
            else:
                self.found.are_all = False
        self.found.is_handed_on |= len(paths) > _MAX_FILES

    def _follow_variable(self, source: Source, name: cst.Name, *, is_class: bool = False) -> None:
        scopes = scopes_of(source.syntax)
        for read in scopes.reads(name):
            self._follow(Site(source, read), is_class=is_class)
        if not isinstance(scopes.scope(name), cst.Module):
            return
        self.found.are_all &= name.value not in scopes.strings
        for other in self._others(source, name.value):
            scopes = scopes_of(other.syntax)
            self.found.are_all &= name.value not in scopes.strings
            for use in (*scopes.attributes[name.value], *self._imported(other, name.value)):
                self._follow(Site(other, use), is_class=is_class)

    def _imported(self, source: Source, name: str) -> Iterator[cst.Name]:
        """Yield the reads of what a file imports under this name, from wherever."""
        scopes = scopes_of(source.syntax)
        for written in scopes.variables[name]:
            alias = scopes.parent(written)
            if isinstance(alias, cst.ImportAlias):
                bound = alias.asname.name if alias.asname else written
                reads = scopes.reads(bound) if isinstance(bound, cst.Name) else []
                self.found.are_all &= bool(reads)  # otherwise it is exported
                yield from reads
            elif not scopes.bindings(written) and source.syntax.top_level.star_imports:
                yield written

    def _follow(self, site: Site, *, is_class: bool = False) -> None:
        """Go from an expression that gives the function, or its class, to where that is called."""
        source, node = site.source, site.node
        if (id(node), is_class) in self._followed:
            return
        self._followed.add((id(node), is_class))
        scopes = scopes_of(source.syntax)
        holder = scopes.parent(node)
        outer = scopes.parent(holder) if holder else None
        if scopes.binder(node) or any(map(is_import, scopes.ancestors(node))):
            return
        if isinstance(holder, cst.Call) and is_class:
            self._follow(Site(source, holder))
        elif isinstance(holder, cst.Call):
            self.found.calls.append(Caller(source, holder, self._implied))
        elif isinstance(outer, cst.Call) and scopes.qualified(outer.func) == "torch.compile":
            self._follow(Site(source, outer), is_class=is_class)
        elif isinstance(holder, cst.Assign):
            for assigned in holder.targets:
                self._follow_target(source, assigned.target, is_class=is_class)
        elif isinstance(holder, cst.Attribute):
            if holder.attr.value in _CALLED_ON_THE_INSTANCE:
                self._follow(Site(source, holder))
            elif holder.attr.value in _RETURNING_THE_MODULE and isinstance(outer, cst.Call):
                self._follow(Site(source, outer))
        elif isinstance(outer, cst.ClassDef):
            self._follow_subclass(source, outer, is_class=is_class)
        else:
            self.found.are_all = False
            self.found.is_handed_on |= not self._implied
            if isinstance(holder, cst.Arg) and isinstance(outer, cst.Call):
                self._follow_argument(source, outer, holder, is_class=is_class)

    def _follow_subclass(self, source: Source, heir: cst.ClassDef, *, is_class: bool) -> None:
        scopes = scopes_of(source.syntax)
        for use in scopes.attributes[self._method]:
            is_of_super = dotted_name(getattr(use.value, "func", None)) == "super"
            if is_of_super and scopes.is_inside(use, heir):
                self._follow(Site(source, use))
        defined = filter(scopes.binder, scopes.variables[self._method])
        if not any(scopes.scope(name) is heir for name in defined):
            self._follow_variable(source, heir.name, is_class=is_class)

    def _follow_argument(
        self, source: Source, call: cst.Call, given: cst.Arg, *, is_class: bool
    ) -> None:
        scopes = scopes_of(source.syntax)
        if scopes.qualified(call.func) in _CALLING_THE_FIRST_ARGUMENT and not is_class:
            self.found.calls += [Caller(source, call, self._implied - 1)] * (given is call.args[0])
        for name in scopes.reaching(call.func) if isinstance(call.func, cst.Name) else ():
            if isinstance(callee := scopes.binder(name), cst.FunctionDef):
                for position, parameter in enumerate(callee.params.params):
                    if (
                        argument_for(Caller(source, call, 0), position, parameter.name.value)
                        is given
                    ):
                        self._follow_variable(source, parameter.name, is_class=is_class)

    def _follow_target(self, source: Source, target: cst.CSTNode, *, is_class: bool) -> None:
        if isinstance(target, cst.Name):
            self._follow_variable(source, target, is_class=is_class)
            return
        self.found.are_all = False
        if isinstance(target, cst.Attribute):
            for use in scopes_of(source.syntax).attributes[target.attr.value]:
                self._follow(Site(source, use), is_class=is_class)
        else:
            self.found.is_handed_on |= not self._implied
