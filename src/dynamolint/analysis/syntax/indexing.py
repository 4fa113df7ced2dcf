"""Making the index of a file from Python's own tree, which costs a fraction of LibCST's."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dynamolint.analysis.syntax.control_flow import VERBS, is_operator
from dynamolint.analysis.syntax.indexes import ANY, OWN, Index, Unit, Use
from dynamolint.analysis.syntax.newer_syntax import statements_in
from dynamolint.analysis.syntax.outlines import MODULE_BODY, OTHER_COMPILERS
from dynamolint.analysis.syntax.root_words import root_words

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_DYNAMO_WORDS = frozenset({"optimize", "optimize_assert"})
_IMPORTERS = frozenset({"import_module", "__import__"})
_MAIN_TESTS = {
    ast.dump(ast.parse(test, mode="eval").body)
    for test in ("__name__ == '__main__'", "'__main__' == __name__")
}
_DOT = "\0"
"""It joins the parts of a dotted name, of which one that `getattr` is given may have dots."""
_PARTS = {
    kind: kind._fields
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}
_SPECIAL = frozenset(
    {ast.Call, ast.keyword, ast.arg, ast.Expr, ast.Global, ast.Import, ast.ImportFrom}
    | {ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef}
)


def index_of(text: str, compile_words: frozenset[str]) -> Index:
    """Return the index of a file. `compile_words` are the names of the functions that compile."""
    body = statements_in(text)
    parts: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in body:
        name = statement.name if isinstance(statement, _Definition) else MODULE_BODY
        parts[name].append(statement)
    rest, bound = parts[MODULE_BODY], defaultdict(list)
    for statement in _run_at_import(rest):
        for name in _bound_by(statement):
            bound[name].append(statement)
    readers = {name: _Reader(statements) for name, statements in parts.items()}
    imports = readers[MODULE_BODY].top.imports + [
        use for reader in readers.values() for use in reader.global_imports
    ]
    words = compile_words | root_words()
    notable = _with_aliases(words | _DYNAMO_WORDS | _IMPORTERS | VERBS, imports)
    units = {name: reader.unit(imports, words, notable) for name, reader in readers.items()}
    bindings = {name: _Reader(found).unit(imports, words, notable) for name, found in bound.items()}
    launched = _launched(rest)
    is_launcher = [use.spelling for use in imports] == [launched] and _is_bare(body)
    return Index(units, bindings, imports, launched, is_launcher)


@dataclass(eq=False)
class _Scope:
    parent: _Scope | None = None
    bound: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    imports: list[Use] = field(default_factory=list)


class _Reader:
    """Gathers the dotted names in some statements, each with the function that it is in."""

    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        self.top = _Scope()
        self.global_imports: list[Use] = []
        self._statements = statements
        self._chains: dict[tuple[_Scope, str], list[ast.expr]] = defaultdict(list)
        """The nodes that read each dotted name in each scope."""
        self._imports: list[Use] = []
        self._names: set[str] = set()
        self._strings: set[str] = set()
        self._called: set[ast.AST] = set()
        self._decorating: set[ast.AST] = set()
        self._size = 0
        self._pending: list[tuple[Sequence[Any], _Scope]] = [(statements, self.top)]
        self._read_all()

    def _add(self, nodes: Sequence[ast.AST | None], scope: _Scope) -> None:
        self._pending.append((nodes, scope))

    def _read_all(self) -> None:
        """This meets every node of a file, so the commonest kinds are read without a call."""
        pending, chains, names, size = self._pending, self._chains, self._names, 0
        for nodes, scope in pending:
            for node in nodes:
                kind = type(node)
                if kind not in _PARTS:  # a part that is absent, or is only a name or a number
                    continue
                size += 1
                if kind is ast.Name:
                    if type(node.ctx) is ast.Store:
                        scope.bound.add(node.id)
                        names.add(node.id)
                    else:
                        chains[scope, node.id].append(node)
                elif kind is ast.Attribute:
                    self._read_chain(node, scope)
                elif kind is ast.Constant:
                    if type(node.value) is str:
                        self._strings.add(node.value)
                elif kind not in _SPECIAL or self._read_special(node, scope):
                    for name in _PARTS[kind]:
                        part = getattr(node, name)
                        pending.append((part if type(part) is list else (part,), scope))
        self._size = size

    def _read_special(self, node: ast.AST, scope: _Scope) -> bool:
        """Return whether its parts are still to be read."""
        if type(node) is ast.Call:
            if _is_getattr(node) and self._read_chain(node, scope):
                return False
            self._called.add(node.func)
        elif type(node) is ast.keyword or type(node) is ast.arg:
            self._names.add(node.arg or "")
        elif type(node) is ast.Expr:
            return type(node.value) is not ast.Constant
        elif type(node) is ast.Global:
            scope.globals.update(node.names)
        else:
            self._read_binding(node, scope)
            return False
        return True

    def _read_binding(self, node: ast.AST, scope: _Scope) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._read_function(node, scope)
            case ast.ClassDef():
                scope.bound.add(node.name)
                self._decorating.update(*map(ast.walk, node.decorator_list))
                self._add([*node.decorator_list, *node.bases, *node.keywords], scope)
                self._add(node.body, _ClassScope(scope))
            case ast.Import() | ast.ImportFrom():
                for use in _imported(node):
                    is_global = use.spelling in scope.globals
                    (self.global_imports if is_global else scope.imports).append(use)
                    self._imports.append(use)

    def _read_function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: _Scope
    ) -> None:
        parameters = (one.arg for one in ast.iter_child_nodes(node.args) if type(one) is ast.arg)
        inner = _Scope(scope.parent if isinstance(scope, _ClassScope) else scope, set(parameters))
        self._add([node.args], scope)
        if isinstance(node, ast.Lambda):
            self._add([node.body], inner)
            return
        scope.bound.add(node.name)
        self._names.add(node.name)
        self._decorating.update(*map(ast.walk, node.decorator_list))
        self._add([*node.decorator_list, node.returns], scope)
        self._add(node.body, inner)

    def _read_chain(self, start: ast.expr, scope: _Scope) -> bool:
        """Read `a.b.c`, in which `getattr` with a known name is an attribute."""
        dotted = ""
        node: Any = start
        while True:
            if type(node) is ast.Attribute:
                node, dotted = node.value, f"{_DOT}{node.attr}{dotted}"
            elif (
                type(node) is ast.Call
                and _is_getattr(node)
                and (name := _fetched(node)) is not None
            ):
                self._add(node.args[2:], scope)
                node, dotted = node.args[0], f"{_DOT}{name}{dotted}"
            else:
                break
        if node is start:
            return False
        if type(node) is ast.Name:
            dotted = node.id + dotted
        else:
            self._add((node,), scope)
        self._chains[scope, dotted].append(start)
        return True

    def unit(self, imports: list[Use], wanted: frozenset[str], notable: frozenset[str]) -> Unit:
        """Return what was read, given the imports of the file and the words to look for."""
        uses: set[Use] = set()
        words = (self._names & wanted) | (self._strings & root_words())
        calls_compile, sites = False, set[int]()
        notable = _with_aliases(notable, self._imports)
        for (scope, dotted), nodes in self._chains.items():
            parts = dotted.split(_DOT)
            meanings = _meanings(parts, scope)
            uses.update(meanings)
            if notable.isdisjoint(parts):
                continue
            if not _IMPORTERS.isdisjoint(parts):
                uses.add(Use(ANY, "", ""))
                members = (name for _, one in self._chains for name in one.split(_DOT)[1:])
                uses.update(Use(ANY, name, name) for name in members)
            if meanings and meanings[0].module == OWN:
                meanings = _through(imports, parts)
            words.update(root_words().intersection(parts))
            full = [f"{use.module}.{use.members}".strip(".").split(".") for use in meanings]
            # What is imported from a package that is a root word counts as that word does.
            words.update(parts[0] for one in full if one[0] in root_words())
            words.update(parts[-1] for one in full if is_operator(".".join(one)))
            if full and all(one[0] in OTHER_COMPILERS for one in full):
                continue
            outside = [node for node in nodes if node not in self._decorating]
            calls = [node for node in outside if node in self._called]
            for one in full or [parts]:
                known = wanted | _DYNAMO_WORDS if "dynamo" in "".join(one) else wanted
                # A module may be called `compile`, and what it holds does not compile for that.
                written = one[-1:] if full else one
                if not known.isdisjoint(written):
                    words.update(known.intersection(parts) or parts[:1])
                # `args.compile` is a setting, but torch's own may be handed on uncalled.
                is_call = bool(outside if one[0] == "torch" else calls and len(one) > 1)
                calls_compile |= one[-1] == "compile" and is_call
                if one == ["torch", "compile"]:
                    sites.update(node.lineno for node in calls)
        is_class = any(isinstance(one, ast.ClassDef) for one in self._statements)
        takes_arguments = any(map(_takes_arguments, self._statements))
        facts = (calls_compile, is_class, takes_arguments, self._size)
        return Unit(sorted(uses), sorted(words), *facts, sorted(sites))


class _ClassScope(_Scope):
    """The body of a class. Its methods do not see its names, and `f = f` in it reads a global."""


def _is_getattr(call: ast.Call) -> bool:
    return type(call.func) is ast.Name and call.func.id == "getattr"


def _fetched(call: ast.Call) -> str | None:
    """Return the name that a call of `getattr` is given, if that is written out."""
    name = call.args[1] if len(call.args) > 1 else None
    return name.value if type(name) is ast.Constant and type(name.value) is str else None


def _with_aliases(words: frozenset[str], imports: list[Use]) -> frozenset[str]:
    """Add what is imported by way of these words. A name without any of them leads to no site."""
    ways = ((use.spelling, f"{use.module}.{use.members}".split(".")) for use in imports)
    return words.union(spelling for spelling, way in ways if not words.isdisjoint(way))


def _meanings(parts: list[str], start: _Scope) -> list[Use]:
    """Return what a dotted name may be, which is nothing if it begins with a local variable."""
    head, scope = parts[0], start
    while head and scope.parent is not None and head not in scope.globals:
        if scope.imports and (imported := _through(scope.imports, parts)):
            return imported
        if head in scope.bound and not isinstance(scope, _ClassScope):
            return []
        scope = scope.parent
    return [Use(OWN, ".".join(parts), head)] if head else []


def _through(imports: list[Use], parts: list[str]) -> list[Use]:
    return [
        use._replace(members=".".join(filter(None, [use.members, *parts[1:]])))
        for use in imports
        if use.spelling == parts[0]
    ]


def _imported(node: ast.Import | ast.ImportFrom) -> Iterator[Use]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield Use(module, alias.name, alias.asname or alias.name)
        else:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            yield Use(module, "", alias.asname or module)


def _takes_arguments(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.FunctionDef) or any(ast.iter_child_nodes(statement.args))


def _is_main_guard(node: ast.AST) -> bool:
    test = node.test if isinstance(node, ast.If) else None
    is_near = isinstance(test, ast.Compare) and isinstance(test.left, ast.Name | ast.Constant)
    return test is not None and is_near and ast.dump(test) in _MAIN_TESTS


def _run_at_import(statements: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    pending: list[ast.AST] = list(statements)
    for node in pending:
        if isinstance(node, ast.stmt):
            yield node
        if isinstance(node, ast.If) and _is_main_guard(node):
            pending += node.orelse
        elif not isinstance(node, _Definition | ast.expr):
            pending += ast.iter_child_nodes(node)


def _bound_by(statement: ast.stmt) -> set[str]:
    """Return the globals that a statement sets, or stores something in."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {statement.name}
        case ast.Assign(targets=targets):
            pass
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            targets = [target]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="compile"))):
            return {name}
        case _:
            return set()
    return {node.id for one in targets for node in ast.walk(one) if isinstance(node, ast.Name)}


def _launched(statements: Sequence[ast.stmt]) -> str:
    for statement in statements:
        match statement:
            case ast.If(
                body=[ast.Expr(value=ast.Call(func=ast.Name(id=name), args=[], keywords=[]))]
            ) if _is_main_guard(statement) and not statement.orelse:
                return name
    return ""


def _is_bare(body: Sequence[ast.stmt]) -> bool:
    """Whether a file has one statement besides its imports and its docstring."""
    strings = [one for one in body if type(one) is ast.Expr and type(one.value) is ast.Constant]
    return sum(not isinstance(one, ast.ImportFrom) for one in body) == len(strings) + 1
