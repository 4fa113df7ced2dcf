"""The requirements that setup.py spells out. The script is parsed, and never run."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dynamolint.project.config_files import read_config_text
from dynamolint.project.declarations.model import Declaration, RequirementList, Role, role_of_extra
from dynamolint.project.declarations.pip_files import PipFiles, is_file
from dynamolint.project.declarations.spellings import from_pip
from dynamolint.project.errors import UsageError
from dynamolint.project.project import shown_path

_Part = tuple[ast.expr, bool]
"""An expression that goes into a list, and whether it does so only under a condition."""


def setup_script_lists(path: Path, files: PipFiles) -> list[RequirementList]:
    text = read_config_text(path)
    if "_require" not in text:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_Script(path, ast.parse(text, path.name), files).lists())
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise UsageError(f"cannot parse {shown_path(path)}: {error}") from None


class _Script:
    def __init__(self, path: Path, tree: ast.Module, files: PipFiles) -> None:
        self._path = path
        self._tree = tree
        self._files = files
        self._given: dict[str, list[_Part]] = defaultdict(list)
        """What is assigned or added to each name, or returned by the function of that name."""
        self._collect(tree, "", is_conditional=False)

    def lists(self) -> Iterator[RequirementList]:
        for node in ast.walk(self._tree):
            for key, value in _keyed(node):
                if key == "install_requires":
                    yield RequirementList.of(Role.MAIN, self._declarations(value, Role.MAIN))
                elif key == "extras_require":
                    yield from self._extras(value)

    def _extras(self, value: ast.expr) -> Iterator[RequirementList]:
        for table, _ in self._parts(value, set(), is_conditional=False):
            keywords = table.keywords if isinstance(table, ast.Call) else []
            for name, extra in (pair for node in (table, *keywords) for pair in _keyed(node)):
                role = role_of_extra(name)
                yield RequirementList.of(role, self._declarations(extra, role))

    def _collect(self, node: ast.AST, function: str, *, is_conditional: bool) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    if isinstance(target, ast.Name):
                        self._given[target.id].append((value, is_conditional))
            case (
                ast.AugAssign(target=ast.Name(id=name), value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                | ast.withitem(optional_vars=ast.Name(id=name), context_expr=value)
                | ast.Call(
                    func=ast.Attribute(
                        value=ast.Name(id=name), attr="append" | "extend" | "insert"
                    ),
                    args=[*_, value],
                )
            ):
                self._given[name].append((value, is_conditional))
            case ast.Return(value=ast.expr() as value):
                self._given[function].append((value, is_conditional))
            case ast.FunctionDef(name=name):
                function = name
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                pass
            case ast.If() | ast.Try() | ast.Match() | ast.For() | ast.While():
                is_conditional = True
        for child in ast.iter_child_nodes(node):
            self._collect(child, function, is_conditional=is_conditional)

    def _parts(
        self, node: ast.expr, followed: set[str], *, is_conditional: bool
    ) -> Iterator[_Part]:
        """Take lists, sums, choices and names apart, down to what is none of these."""
        inner: list[_Part]
        match node:
            case ast.List(elts=elements) | ast.Tuple(elts=elements) | ast.Set(elts=elements):
                inner = [(element, False) for element in elements]
            case ast.Starred(value=value):
                inner = [(value, False)]
            case ast.BinOp(left=left, op=ast.Add(), right=right) if not self._is_text(left):
                inner = [(left, False), (right, False)]
            case ast.IfExp(body=body, orelse=orelse):
                inner = [(body, True), (orelse, True)]
            case ast.Name(id=name) if name in self._given:
                inner = [] if name in followed else self._given[name]
                followed.add(name)
            case _:
                yield node, is_conditional
                return
        for part, is_chosen in inner:
            yield from self._parts(part, followed, is_conditional=is_conditional or is_chosen)

    def _is_text(self, node: ast.expr) -> bool:
        while isinstance(node, ast.BinOp):
            node = node.left
        given = self._given.get(node.id, []) if isinstance(node, ast.Name) else [(node, False)]
        return any(isinstance(value, ast.Constant | ast.JoinedStr) for value, _ in given)

    def _declarations(self, value: ast.expr, role: Role) -> Iterator[Declaration]:
        for part, is_conditional in self._parts(value, set(), is_conditional=False):
            if isinstance(part, ast.Constant):
                found = self._files.read_lines(role, self._path, [str(part.value)]).declarations
            else:
                found = self._in_computed(part, role)
            yield from (replace(each, is_conditional=is_conditional) for each in found)

    def _in_computed(self, part: ast.expr, role: Role) -> tuple[Declaration, ...]:
        texts = set(self._texts(part, set()))
        if any(from_pip(self._path, text) for text in texts):
            return (Declaration(self._path, ast.unparse(part), None),)
        names = [text for text in texts if re.search(r"\.(txt|in)$", text)]
        if len(names) == 1 and is_file(self._path.parent / names[0]):
            return self._files.read_named(role, self._path, names).declarations
        return ()

    def _texts(self, part: ast.expr, followed: set[str]) -> Iterator[str]:
        """Yield every string that an expression may be made from."""
        for node in ast.walk(part):
            match node:
                case ast.Constant(value=str(text)):
                    yield from text.splitlines()
                case ast.Name(id=name) if name not in followed:
                    followed.add(name)
                    for value, _ in self._given.get(name, []):
                        yield from self._texts(value, followed)


def _keyed(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.keyword(arg=str(name), value=value):
            yield name, value
        case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=str(name)))], value=value):
            yield name, value
        case ast.Dict(keys=keys, values=values):
            for key, value in zip(keys, values, strict=True):
                if isinstance(key, ast.Constant):
                    yield str(key.value), value
