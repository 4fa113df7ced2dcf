"""Making the index of a file from Python's own tree, which costs a fraction of LibCST's."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dynamolint.analysis.syntax.control_flow import is_operator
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
    units = {name: reader.unit(imports, words) for name, reader in readers.items()}
    bindings = {name: _Reader(found).unit(imports, words) for name, found in bound.items()}
    launched = _launched(rest)
    is_launcher = [use.spelling for use in imports] == [launched] and _is_bare(body)
    return Index(units, bindings, imports, launched, is_launcher)


@dataclass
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
        self._chains: list[tuple[list[str], _Scope, ast.expr]] = []
        self._names: set[str] = set()
        self._strings: set[str] = set()
        self._called: set[ast.AST] = set()
        self._decorating: set[ast.AST] = set()
        self._pending: list[tuple[ast.AST, _Scope]] = [(one, self.top) for one in statements]
        for node, scope in self._pending:
            self._read(node, scope)

    def _add(self, nodes: Iterable[ast.AST | None], scope: _Scope) -> None:
        self._pending += [(node, scope) for node in nodes if node is not None]

    def _read(self, node: ast.AST, scope: _Scope) -> None:
        match node:
            case ast.Load() | ast.Store():
                return
            case ast.Name(id=name, ctx=ast.Store()):
                scope.bound.add(name)
                self._names.add(name)
                return
            case ast.Name() | ast.Attribute() | ast.Call(func=ast.Name(id="getattr")):
                if self._read_chain(node, scope):
                    return
            case ast.Constant(value=value):
                self._strings.update([value] if isinstance(value, str) else ())
                return
            case ast.Call(func=function):
                self._called.add(function)
            case ast.keyword(arg=str(name)) | ast.arg(arg=name):
                self._names.add(name)
            case ast.Expr(value=ast.Constant()):
                return
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._read_function(node, scope)
                return
            case ast.ClassDef():
                scope.bound.add(node.name)
                self._decorating.update(*map(ast.walk, node.decorator_list))
                self._add([*node.decorator_list, *node.bases, *node.keywords], scope)
                self._add(node.body, _ClassScope(scope))
                return
            case ast.Import() | ast.ImportFrom():
                for use in _imported(node):
                    is_global = use.spelling in scope.globals
                    (self.global_imports if is_global else scope.imports).append(use)
                return
            case ast.Global(names=names):
                scope.globals.update(names)
        self._add(ast.iter_child_nodes(node), scope)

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
        parts: list[str] = []
        node = start
        while True:
            match node:
                case ast.Attribute(value=node, attr=name):
                    parts.append(name)
                case ast.Call(
                    func=ast.Name(id="getattr"), args=[node, ast.Constant(value=str(name)), *others]
                ):
                    parts.append(name)
                    self._add(others, scope)
                case _:
                    break
        if node is start and not isinstance(node, ast.Name):
            return False
        if not isinstance(node, ast.Name):
            self._add([node], scope)
        head = node.id if isinstance(node, ast.Name) else ""
        self._chains.append(([head, *reversed(parts)], scope, start))
        return True

    def unit(self, imports: list[Use], wanted: frozenset[str]) -> Unit:
        """Return what was read, given the imports of the file and the words to look for."""
        uses: set[Use] = set()
        words = (self._names & wanted) | (self._strings & root_words())
        calls_compile, sites = False, set[int]()
        for parts, scope, node in self._chains:
            meanings = _meanings(parts, scope)
            uses.update(meanings)
            if not _IMPORTERS.isdisjoint(parts):
                uses.add(Use(ANY, "", ""))
                uses.update(Use(ANY, name, name) for one, _, _ in self._chains for name in one[1:])
            if meanings and meanings[0].module == OWN:
                meanings = _through(imports, parts)
            words.update(root_words().intersection(parts))
            full = [f"{use.module}.{use.members}".strip(".").split(".") for use in meanings]
            # What is imported from a package that is a root word counts as that word does.
            words.update(parts[0] for one in full if one[0] in root_words())
            words.update(parts[-1] for one in full if is_operator(".".join(one)))
            if full and all(one[0] in OTHER_COMPILERS for one in full):
                continue
            for one in full or [parts]:
                known = wanted | _DYNAMO_WORDS if "dynamo" in "".join(one) else wanted
                # A module may be called `compile`, and what it holds does not compile for that.
                written = one[-1:] if full else one
                if not known.isdisjoint(written):
                    words.update(known.intersection(parts) or parts[:1])
                # `args.compile` is a setting, but torch's own may be handed on uncalled.
                is_call = one[0] == "torch" or (node in self._called and len(one) > 1)
                calls_compile |= one[-1] == "compile" and is_call and node not in self._decorating
                if one == ["torch", "compile"] and node in self._called:
                    sites.update([] if node in self._decorating else [node.lineno])
        is_class = any(isinstance(one, ast.ClassDef) for one in self._statements)
        takes_arguments = any(map(_takes_arguments, self._statements))
        size = len(self._pending)
        facts = (calls_compile, is_class, takes_arguments, size)
        return Unit(sorted(uses), sorted(words), *facts, sorted(sites))


class _ClassScope(_Scope):
    """The body of a class. Its methods do not see its names, and `f = f` in it reads a global."""


def _meanings(parts: list[str], start: _Scope) -> list[Use]:
    """Return what a dotted name may be, which is nothing if it begins with a local variable."""
    head, scope = parts[0], start
    while head and scope.parent is not None and head not in scope.globals:
        if imported := _through(scope.imports, parts):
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
