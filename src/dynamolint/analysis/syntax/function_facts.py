"""What one function's own text says about its names."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

import libcst as cst

from dynamolint.analysis.syntax.nodes import ONE_TARGET, assigned_targets
from dynamolint.project.trees import children, dotted_name, walk

FunctionNode = cst.FunctionDef | cst.Lambda

_SCOPES = (cst.FunctionDef, cst.ClassDef, cst.Lambda)
_REPEATING = (*_SCOPES, cst.For, cst.While, cst.BaseComp)
_ASSIGNING = frozenset({cst.Assign, cst.With, cst.MatchCase, *ONE_TARGET})


class FunctionFacts:
    """The parameters and variables of one `def` or lambda."""

    def __init__(self, node: FunctionNode) -> None:
        self.node = node
        parameters = node.params
        self.positional = (*parameters.posonly_params, *parameters.params)
        self.named = (*self.positional, *parameters.kwonly_params)
        self.keyword_names = frozenset(
            parameter.name.value for parameter in (*parameters.params, *parameters.kwonly_params)
        )
        self.targets: list[cst.CSTNode] = []
        self.global_names: set[str] = set()
        self.nonlocal_names: set[str] = set()
        self.is_generator = False
        pending: list[cst.CSTNode] = [node.body]
        while pending:
            below = pending.pop()
            kind = type(below)
            if kind is cst.Name or kind in _SCOPES:
                continue
            if type(below) is cst.Global:
                self.global_names.update(item.name.value for item in below.names)
            elif type(below) is cst.Nonlocal:
                self.nonlocal_names.update(item.name.value for item in below.names)
            elif kind is cst.Yield:
                self.is_generator = True
            elif kind in _ASSIGNING:
                self.targets += assigned_targets(below)
            pending += children(below)

    @cached_property
    def local_names(self) -> frozenset[str]:
        """Its parameters, and the names that it assigns in its own scope."""
        names = {target.value for target in self.targets if isinstance(target, cst.Name)}
        names.update(p.name.value for p in children(self.node.params) if type(p) is cst.Param)
        return frozenset(names - self.global_names - self.nonlocal_names)

    @cached_property
    def is_stub(self) -> bool:
        """Whether its body is only a docstring, `pass` or `...`, so that subclasses override it."""
        return not any(isinstance(below, cst.Name | cst.Return) for below in walk(self.node.body))

    @cached_property
    def assigned_once(self) -> frozenset[str]:
        """The names that are bound in one place only."""
        counts = Counter(target.value for target in self.targets if isinstance(target, cst.Name))
        counts.update(parameter.name.value for parameter in self.named)
        return frozenset(name for name, count in counts.items() if count == 1)

    def items_taken(self, made: cst.CSTNode) -> int | None:
        """Return how many items are taken of what `made` gives, if all its uses are plain."""
        parents = self._parents
        uses = [made]
        match parents.get(id(made)):
            case cst.Expr():
                return 0
            case cst.For(body=body) if _has_one_round(body):
                return 1
            case cst.Arg() as argument if _is_call_of(parents[id(argument)], "iter"):
                return self.items_taken(parents[id(argument)])
            case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as variable)]):
                if variable.value not in self.assigned_once & self.local_names:
                    return None
                names = (below for below in walk(self.node.body) if type(below) is cst.Name)
                uses = [n for n in names if n.value == variable.value and n is not variable]
        return len(uses) if all(self._is_advanced_once(use, made) for use in uses) else None

    def _is_advanced_once(self, use: cst.CSTNode, made: cst.CSTNode) -> bool:
        parents = self._parents
        argument = parents.get(id(use))
        call = above = parents.get(id(argument))
        if not isinstance(call, cst.Call) or not _is_call_of(call, "next"):
            return False
        while use is not made and above is not None and not isinstance(above, _REPEATING):
            above = parents.get(id(above))
        return call.args[0] is argument and (use is made or above is None)

    @cached_property
    def _parents(self) -> dict[int, cst.CSTNode]:
        return {id(child): node for node in walk(self.node.body) for child in children(node)}

    @cached_property
    def free_names(self) -> list[str]:
        """The names that it takes from an enclosing function or from its module."""
        names: dict[str, None] = {}
        pending: list[cst.CSTNode] = [self.node.body]
        for below in pending:
            if type(below) is cst.Name:
                names[below.value] = None
            elif type(below) is cst.Attribute or type(below) is cst.Arg:
                pending.append(below.value)
            else:
                pending += children(below)
        return [name for name in names if name not in self.local_names]


def _is_call_of(node: cst.CSTNode, builtin: str) -> bool:
    return isinstance(node, cst.Call) and dotted_name(node.func) == builtin


def _has_one_round(body: cst.BaseSuite) -> bool:
    last: cst.CSTNode = body.body[-1]
    last = last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last
    is_left = isinstance(last, cst.Return | cst.Break)
    return is_left and not any(isinstance(below, cst.Continue) for below in walk(body))
