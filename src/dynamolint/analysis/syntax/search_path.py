"""The folders that a file puts on `sys.path`, read off its tree."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.syntax.import_statements import full_name, imported_names
from dynamolint.project.trees import dotted_name, walk

MAY_EDIT_PATH = re.compile(
    r"path\s*\.\s*(?:insert|append|extend)|\.\s*path\s*[+=\[]|from\s+sys\s+import|addsitedir"
)
"""It matches the text of every file that edits `sys.path`, and of some others."""

_JOINING = re.compile(r"os\.path\.join|pathlib\.\w*Path")
_KEEPING = re.compile(r"os\.path\.(?:abspath|realpath|normpath|expanduser)|os\.fspath|str")
_KEEPING_METHODS = frozenset({"absolute", "as_posix", "expanduser", "resolve", "__str__"})
_NAMED = {"os.pardir": "..", "os.path.pardir": "..", "os.sep": "/", "os.path.sep": "/"}


class AddedFolders(NamedTuple):
    """The folders that are searched before the usual ones, and those that are searched after."""

    first: tuple[Path, ...] = ()
    last: tuple[Path, ...] = ()


class PathReader:
    """Works out the paths that one file builds from `__file__` and from literals."""

    def __init__(self, tree: cst.Module, file: Path, root: Path) -> None:
        self._file, self._root = file, root
        self._nodes = list(walk(tree))
        self._imported = {k: v for node in self._nodes for k, v in imported_names(node).items()}
        self._order = {id(node): index for index, node in enumerate(self._nodes)}
        self._given: dict[str, list[tuple[cst.Name, cst.BaseExpression]]] = defaultdict(list)
        self._known: dict[int, list[str]] = {}
        functions = {n.name.value: n for n in self._nodes if isinstance(n, cst.FunctionDef)}
        for node in self._nodes:
            for target, value in _bindings(node, functions):
                if isinstance(target, cst.Name):
                    self._given[target.value].append((target, value))

    def added_folders(self) -> AddedFolders:
        """Return what the file adds to `sys.path`, in the order in which Python searches it."""
        first: list[Path] = []
        last: list[Path] = []
        for node in self._nodes:
            for added, is_first in self._additions(node):
                if is_first:
                    first[:0] = self.paths(added)
                else:
                    last += self.paths(added)
        return AddedFolders(tuple(first), tuple(last))

    def paths(self, node: cst.BaseExpression) -> list[Path]:
        """Return what a path may be. A program is started from its own folder or from the root."""
        starts = (self._root, self._file.parent)
        found = (os.path.normpath(start / text) for text in self._texts(node) for start in starts)
        return [Path(path) for path in dict.fromkeys(found) if "\0" not in path]

    def _additions(self, node: cst.CSTNode) -> Iterator[tuple[cst.BaseExpression, bool]]:
        match node:
            case cst.Call(func=func, args=[*_, added]):
                match full_name(func, self._imported):
                    case "sys.path.insert":
                        yield added.value, True
                    case "sys.path.append" | "sys.path.extend" | "site.addsitedir":
                        yield added.value, False
            case cst.AugAssign(target=target) if self._is_search_path(target):
                yield node.value, False
            case cst.Assign(targets=[cst.AssignTarget(target=target)], value=value):
                if self._is_search_path(target.value if type(target) is cst.Subscript else target):
                    if isinstance(value, cst.BinaryOperation):
                        yield value.right, not self._is_search_path(value.left)
                        value = value.left
                    yield value, True

    def _is_search_path(self, node: cst.CSTNode) -> bool:
        return full_name(node, self._imported) == "sys.path"

    def _texts(self, node: cst.BaseExpression) -> list[str]:
        if id(node) not in self._known:
            self._known[id(node)] = []  # a recursive function leads back here
            self._known[id(node)] = list(dict.fromkeys(self._evaluate(node)))
        return self._known[id(node)]

    def _evaluate(self, node: cst.BaseExpression) -> list[str]:
        match node:
            case cst.SimpleString(evaluated_value=str(text)):
                return [text]
            case cst.Name(value="__file__"):
                return [str(self._file)]
            case cst.Name() | cst.Attribute() if full_name(node, self._imported) in _NAMED:
                return [_NAMED[full_name(node, self._imported)]]
            case cst.Name():
                return [text for value in self._values_of(node) for text in self._texts(value)]
            case cst.List(elements=elements) | cst.Tuple(elements=elements):
                return [text for element in elements for text in self._texts(element.value)]
            case cst.Attribute(attr=cst.Name(value="parent")):
                return self._above(node.value, 1)
            case cst.Subscript(
                value=cst.Attribute(value=path, attr=cst.Name(value="parents")),
                slice=[cst.SubscriptElement(slice=cst.Index(value=cst.Integer() as index))],
            ):
                return self._above(path, index.evaluated_value + 1)
            case cst.BinaryOperation(operator=cst.Divide()):
                return self._joined([node.left, node.right])
            case cst.BinaryOperation(operator=cst.Add()):
                return _concatenated([self._texts(node.left), self._texts(node.right)])
            case cst.FormattedString(parts=parts):
                return _concatenated([self._part(part) for part in parts])
            case cst.Call():
                return self._result(node)
        return []

    def _values_of(self, name: cst.Name) -> list[cst.BaseExpression]:
        """Return what the nearest binding above gives a name, or else the last one in the file."""
        given = [pair for pair in self._given[name.value] if name not in walk(pair[1])]
        places = [self._order[id(target)] for target, _ in given]
        above = [place for place in places if place < self._order.get(id(name), 0)]
        nearest = max(above or places, default=0)
        return [value for (_, value), place in zip(given, places, strict=True) if place == nearest]

    def _part(self, part: cst.BaseFormattedStringContent) -> list[str]:
        if isinstance(part, cst.FormattedStringExpression):
            return self._texts(part.expression)
        return [part.value] if isinstance(part, cst.FormattedStringText) else []

    def _result(self, call: cst.Call) -> list[str]:
        name, given = full_name(call.func, self._imported), [one.value for one in call.args]
        if name in ("os.getcwd", "pathlib.Path.cwd"):
            return ["."]
        if given and name == "os.path.dirname":
            return self._above(given[0], 1)
        if given and _KEEPING.fullmatch(name):
            return self._texts(given[0])
        if given and _JOINING.fullmatch(name):
            return self._joined(given)
        match call.func:
            case cst.Attribute(value=path, attr=cst.Name(value="joinpath")):
                return self._joined([path, *given])
            case cst.Attribute(value=path, attr=method) if method.value in _KEEPING_METHODS:
                return self._texts(path)
        return []

    def _above(self, node: cst.BaseExpression, levels: int) -> list[str]:
        paths = map(Path, self._texts(node))
        return [str(path.joinpath(*[".."] * min(levels, len(path.parts) + 1))) for path in paths]

    def _joined(self, parts: Sequence[cst.BaseExpression]) -> list[str]:
        # A start that cannot be read, such as a constant of another file, is mostly the root.
        starts = self._texts(parts[0]) or ["."] * (len(parts) > 1)
        return [str(Path(*texts)) for texts in product(starts, *map(self._texts, parts[1:]))]


def _concatenated(parts: list[list[str]]) -> list[str]:
    return ["".join(texts) for texts in product(*parts)]


def _bindings(
    node: cst.CSTNode, functions: dict[str, cst.FunctionDef]
) -> Iterator[tuple[cst.CSTNode, cst.BaseExpression]]:
    """Yield each target that a node gives a value to, be it a variable or a parameter."""
    match node:
        case cst.Assign(targets=targets, value=value):
            yield from ((one.target, value) for one in targets)
        case cst.AnnAssign(target=target, value=cst.BaseExpression() as value):
            yield target, value
        case cst.WithItem(item=value, asname=cst.AsName(name=target)):
            yield target, value
        case cst.For(target=target, iter=value) | cst.CompFor(target=target, iter=value):
            yield target, value
        case cst.Call(func=func, args=given) if called := functions.get(dotted_name(func) or ""):
            parameters = {one.name.value: one.name for one in called.params.params}
            for position, argument in zip(parameters, given, strict=False):
                if parameter := parameters.get(dotted_name(argument.keyword) or position):
                    yield parameter, argument.value
