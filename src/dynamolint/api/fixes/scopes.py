"""Where the names of one file are bound and used, from its tree alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat
from weakref import WeakKeyDictionary

import libcst as cst

from dynamolint.analysis.syntax.import_statements import is_import
from dynamolint.analysis.syntax.nodes import root_name
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.project.trees import children, dotted_name

_SCOPES = (cst.FunctionDef, cst.Lambda, cst.ClassDef, cst.Module)
_COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
_UNPACKING = (cst.Element, cst.StarredElement, cst.Tuple, cst.List)
_ASSIGNMENTS = (cst.Assign, cst.AnnAssign, cst.AugAssign)
_BINDING_FIELDS = ("target", "name", "rest")

_of_syntax: WeakKeyDictionary[Syntax, Scopes] = WeakKeyDictionary()


def scopes_of(syntax: Syntax) -> Scopes:
    """Return the index of a file, which is built once."""
    if syntax not in _of_syntax:
        _of_syntax[syntax] = Scopes(syntax.tree)
    return _of_syntax[syntax]


class Scopes:
    """The names of one file: where each is bound and read, and what encloses each node."""

    def __init__(self, tree: cst.Module) -> None:
        self._parents: dict[int, cst.CSTNode] = {}
        self._order: dict[int, int] = {}
        self._shared: set[str] = set()
        self._homes: dict[str, dict[int, list[cst.Name]]] = {}
        self._binders: dict[int, cst.CSTNode | None] = {}
        self.variables: dict[str, list[cst.Name]] = defaultdict(list)
        self.attributes: dict[str, list[cst.Attribute]] = defaultdict(list)
        self.keywords: dict[str, list[cst.Arg]] = defaultdict(list)
        self.strings: set[str] = set()
        self.handlers: list[cst.ExceptHandler] = []
        # This is most of what fixes cost, so it takes each node once, and by its exact class.
        pending: list[tuple[cst.CSTNode, cst.CSTNode]] = [(tree, tree)]
        while pending:
            node, holder = pending.pop()
            self._order[id(node)], self._parents[id(node)] = len(self._order), holder
            if type(node) is cst.Name:
                self._add_name(node, holder)
            elif type(node) is cst.SimpleString:
                self.strings.add(node.raw_value)
            elif type(node) is cst.FormattedStringText:
                self.strings.add(node.value)
            else:
                if type(node) is cst.ExceptHandler:
                    self.handlers.append(node)
                pending += zip(reversed(children(node)), repeat(node))
        del self._parents[id(tree)]

    def _add_name(self, name: cst.Name, holder: cst.CSTNode) -> None:
        if type(holder) is cst.Attribute and holder.attr is name:
            self.attributes[name.value].append(holder)
        elif type(holder) is cst.Arg and holder.keyword is name:
            self.keywords[name.value].append(holder)
        elif type(holder) is cst.NameItem:  # of `global` or `nonlocal`
            self._shared.add(name.value)
        elif type(holder) is not cst.MatchKeywordElement:  # whose key names an attribute
            self.variables[name.value].append(name)

    def parent(self, node: cst.CSTNode) -> cst.CSTNode | None:
        """Return the node that holds this one."""
        return self._parents.get(id(node))

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """Yield all that hold a node, the nearest first."""
        while (holder := self.parent(node)) is not None:
            yield (node := holder)

    def is_inside(self, node: cst.CSTNode, outer: cst.CSTNode | None) -> bool:
        """Whether `outer` holds a node."""
        return any(holder is outer for holder in self.ancestors(node))

    def is_before(self, first: cst.CSTNode, second: cst.CSTNode) -> bool:
        """Whether one node comes earlier in the text."""
        return self._order[id(first)] < self._order[id(second)]

    def binder(self, target: cst.CSTNode) -> cst.CSTNode | None:
        """Return the statement, parameter or clause that binds this, or None if it is read."""
        if id(target) not in self._binders:
            self._binders[id(target)] = self._find_binder(target)
        return self._binders[id(target)]

    def _find_binder(self, target: cst.CSTNode) -> cst.CSTNode | None:
        holder = self.parent(target)
        while isinstance(holder, _UNPACKING):
            target, holder = holder, self.parent(holder)
        if isinstance(holder, cst.AssignTarget):
            return self.parent(holder)
        if isinstance(holder, cst.ImportAlias):
            return None if holder.asname else holder
        if isinstance(holder, cst.AsName):
            return self.parent(holder)
        if isinstance(holder, cst.Attribute):  # `import a.b` binds `a`
            aliases = (up for up in self.ancestors(holder) if isinstance(up, cst.ImportAlias))
            return next((alias for alias in aliases if not alias.asname), None)
        is_bound = any(getattr(holder, field, None) is target for field in _BINDING_FIELDS)
        return holder if is_bound else None

    def _scopes_around(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """Yield the scopes that can be seen from a node, innermost first."""
        is_parameter = isinstance(self.binder(node), cst.Param)
        is_first = True
        for holder in self.ancestors(node):
            is_own = getattr(holder, "body", None) is node or is_parameter
            if isinstance(holder, (*_COMPREHENSIONS, cst.Module)):
                yield holder
            elif isinstance(holder, _SCOPES) and is_own:
                if is_first or not isinstance(holder, cst.ClassDef):
                    yield holder
                is_first = is_parameter = False
            node = holder

    def scope(self, node: cst.CSTNode) -> cst.CSTNode:
        """Return the scope in which a name at this node would be bound."""
        is_walrus = isinstance(self.binder(node), cst.NamedExpr)
        around = self._scopes_around(node)
        return next(one for one in around if not is_walrus or isinstance(one, _SCOPES))

    def bindings(self, name: cst.Name) -> list[cst.Name]:
        """Return every place that binds the variable which this name stands for."""
        bound = filter(self.binder, self.variables[name.value])
        if name.value in self._shared:
            return list(bound)
        if name.value not in self._homes:
            self._homes[name.value] = defaultdict(list)
            for other in bound:
                self._homes[name.value][id(self.scope(other))].append(other)
        homes = self._homes[name.value]
        return next((homes[id(s)] for s in self._scopes_around(name) if id(s) in homes), [])

    def is_local(self, name: cst.Name) -> bool:
        """Whether a name is bound in a function, and not declared `global` or `nonlocal`."""
        return isinstance(self.scope(name), cst.FunctionDef) and name.value not in self._shared

    def reads(self, name: cst.Name) -> list[cst.Name]:
        """Return every place that reads the variable which this name binds."""
        read = (other for other in self.variables[name.value] if not self.binder(other))
        return [other for other in read if any(name is one for one in self.bindings(other))]

    def reaching(self, name: cst.Name) -> list[cst.Name]:
        """Return the bindings whose value a name may have where it is read."""
        bound = self.bindings(name)
        scope = next(s for s in self._scopes_around(name) if isinstance(s, _SCOPES))
        if name.value in self._shared or (bound and self.scope(bound[0]) is not scope):
            return bound
        earlier = [other for other in bound if self._has_run(other, name)]
        sure = next((other for other in earlier[::-1] if self._always_runs(other, name)), None)
        loops = [
            loop
            for loop in self.ancestors(name)
            if isinstance(loop, cst.For | cst.While) and not (sure and self.is_inside(sure, loop))
        ]
        since = [other for other in earlier if sure is None or not self.is_before(other, sure)]
        return since + [one for one in bound if any(self.is_inside(one, loop) for loop in loops)]

    def _has_run(self, target: cst.Name, read: cst.Name) -> bool:
        binder = self.binder(target)
        if isinstance(binder, _ASSIGNMENTS) and self.is_inside(read, binder):
            return False
        return isinstance(binder, cst.Param | cst.NamedExpr) or self.is_before(target, read)

    def _always_runs(self, target: cst.Name, read: cst.Name) -> bool:
        binder = self.binder(target)
        line = self.parent(binder) if isinstance(binder, cst.Assign) else None
        block = self.parent(line) if isinstance(line, cst.SimpleStatementLine) else None
        return self.is_inside(read, block)

    def qualified(self, node: cst.CSTNode) -> str | None:
        """Return the dotted name of what is imported or built in, such as `numpy.prod`."""
        written, root = dotted_name(node), root_name(node)
        if written is None or root is None:
            return None
        origins = {self._imported(target) for target in self.bindings(root)}
        origins = origins or {f"builtins.{root.value}"}
        origin = origins.pop() if len(origins) == 1 else None
        return origin and origin + written.removeprefix(root.value)

    def _imported(self, target: cst.Name) -> str | None:
        alias = self.binder(target)
        statement = self.parent(alias) if isinstance(alias, cst.ImportAlias) else None
        if statement is None or not is_import(statement):
            return None
        assert isinstance(alias, cst.ImportAlias)
        if not hasattr(statement, "module"):
            return dotted_name(alias.name) if alias.asname else target.value
        dots = "." * len(getattr(statement, "relative", ()))
        return f"{dots}{dotted_name(statement.module)}.{dotted_name(alias.name)}"

    def is_changed_in_place(self, name: str) -> bool:
        """Whether any variable or attribute of this name may have its elements written."""
        return any(map(self.is_written, (*self.variables[name], *self.attributes[name])))

    def is_written(self, node: cst.CSTNode) -> bool:
        """Whether the code around an expression writes to its elements."""
        part, holder = node, self.parent(node)
        while isinstance(holder, cst.Subscript) or _is_attribute(holder, "data"):
            assert holder is not None
            part, holder = holder, self.parent(holder)
        if isinstance(holder, cst.Attribute):
            return is_in_place(holder.attr.value)
        if isinstance(holder, cst.Arg) and isinstance(call := self.parent(holder), cst.Call):
            verb = (dotted_name(call.func) or "").rpartition(".")[2]
            writes = is_in_place(verb) or any(
                dotted_name(a.keyword) == "inplace" for a in call.args
            )
            return dotted_name(holder.keyword) == "out" or (writes and holder is call.args[0])
        binder = self.binder(part)
        return isinstance(binder, cst.AugAssign) or (binder is not None and part is not node)


def is_in_place(method: str) -> bool:
    """Whether a method of a tensor changes its values."""
    return method.endswith("_") and not method.endswith("__") and method != "requires_grad_"


def _is_attribute(node: cst.CSTNode | None, name: str) -> bool:
    return isinstance(node, cst.Attribute) and node.attr.value == name
