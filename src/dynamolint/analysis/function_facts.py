"""What one function's own text says about its names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import libcst as cst

from dynamolint.analysis.tables.tensors import TENSOR_ATTRIBUTES, TENSOR_ONLY_METHODS, returns_of
from dynamolint.project.trees import captures, children, dotted_name, walk

FunctionNode = cst.FunctionDef | cst.Lambda

_TAKING_SIZES = frozenset({"arange", "range", "zeros", "ones", "view", "expand", "new_zeros"})
_SCOPES = (cst.FunctionDef, cst.ClassDef, cst.Lambda)
_REPEATING = (*_SCOPES, cst.For, cst.While, cst.BaseComp)
_ONE_TARGET = (cst.AnnAssign, cst.AugAssign, cst.For, cst.NamedExpr)
_ASSIGNING = frozenset({cst.Assign, cst.With, cst.MatchCase, *_ONE_TARGET})
# The first argument of these is a size, a list or a plain number as often as a tensor.
_NOT_ON_A_TENSOR = frozenset(
    {"arange", "as_tensor", "asarray", "block_diag", "cat", "column_stack", "concat", "concatenate"}
    | {"dstack", "einsum", "empty", "eye", "from_numpy", "frombuffer", "full", "hstack", "linspace"}
    | {"logspace", "meshgrid", "normal", "ones", "pow", "rand", "randint", "randn", "randperm"}
    | {"scalar_tensor", "stack", "tensor", "tril_indices", "triu_indices", "vstack", "zeros"}
    | {"hann_window", "hamming_window", "range", "sparse_coo_tensor", "empty_strided"}
)


def assigned_targets(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Yield the names, attributes and items that this one node assigns to."""
    pending: list[cst.CSTNode] = []
    if type(node) is cst.Assign:
        pending = [assigned.target for assigned in node.targets]
    elif type(node) in _ONE_TARGET:
        pending = [node.target]  # type: ignore[attr-defined]
    elif type(node) is cst.With:
        pending = [item.asname.name for item in node.items if item.asname]
    elif type(node) is cst.MatchCase:
        pending = [*captures(node.pattern)]
    for target in pending:
        if isinstance(target, cst.Tuple | cst.List):
            pending += [element.value for element in target.elements]
        else:
            yield target


class FunctionFacts:
    def __init__(self, node: FunctionNode) -> None:
        self._node = node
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
        names = {target.value for target in self.targets if isinstance(target, cst.Name)}
        names.update(p.name.value for p in children(self._node.params) if type(p) is cst.Param)
        return frozenset(names - self.global_names - self.nonlocal_names)

    @cached_property
    def is_stub(self) -> bool:
        """Whether its body is only a docstring, `pass` or `...`, so that subclasses override it."""
        return not any(isinstance(below, cst.Name | cst.Return) for below in walk(self._node.body))

    @cached_property
    def tested_names(self) -> frozenset[str]:
        """The names in the tests that choose its branches."""
        choices = (
            getattr(below, "test", None) or getattr(below, "subject", None)
            for below in walk(self._node.body)
        )
        parts = (part for choice in choices if choice is not None for part in walk(choice))
        return frozenset(part.value for part in parts if type(part) is cst.Name)

    @cached_property
    def assigned_once(self) -> frozenset[str]:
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
                names = (below for below in walk(self._node.body) if type(below) is cst.Name)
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
        return {id(child): node for node in walk(self._node.body) for child in children(node)}

    @cached_property
    def free_names(self) -> list[str]:
        """The names that it takes from an enclosing function or from its module."""
        names: dict[str, None] = {}
        pending: list[cst.CSTNode] = [self._node.body]
        for below in pending:
            if type(below) is cst.Name:
                names[below.value] = None
            elif type(below) is cst.Attribute or type(below) is cst.Arg:
                pending.append(below.value)
            else:
                pending += children(below)
        return [name for name in names if name not in self.local_names]

    @cached_property
    def tensor_evidence(self) -> dict[str, bool]:
        """Whether a name is used as only a tensor can be (true), or as no tensor can (false)."""
        like: set[str] = set()
        unlike: set[str] = set()
        stored = {dotted_name(target) for target in self.targets}
        other_uses: Counter[str] = Counter()
        for below in walk(self._node.body):
            if type(below) is cst.Name:
                other_uses[below.value] += 1
            elif type(below) is cst.Attribute and type(below.value) is cst.Name:
                name, attribute = below.value.value, below.attr.value
                if attribute not in TENSOR_ATTRIBUTES:
                    other_uses[name] -= 1
                    if f"{name}.{attribute}" not in stored:
                        unlike.add(name)
            elif type(below) is cst.Subscript and type(below.value) is cst.Name:
                index = below.slice[0].slice
                if isinstance(index, cst.Index) and isinstance(index.value, cst.BaseString):
                    unlike.add(below.value.value)
            elif type(below) is cst.Call:
                _note_call(below, like, unlike)
                unlike.update(_names_in_sizes(below))
        unlike.update(name for name, uses in other_uses.items() if uses == 0)
        rebound = {target.value for target in self.targets if isinstance(target, cst.Name)}
        return dict.fromkeys(like, True) | dict.fromkeys(unlike - (like - rebound), False)


def _is_call_of(node: cst.CSTNode, builtin: str) -> bool:
    return isinstance(node, cst.Call) and dotted_name(node.func) == builtin


def _has_one_round(body: cst.BaseSuite) -> bool:
    last: cst.CSTNode = body.body[-1]
    last = last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last
    is_left = isinstance(last, cst.Return | cst.Break)
    return is_left and not any(isinstance(below, cst.Continue) for below in walk(body))


def _names_in_sizes(call: cst.Call) -> Iterator[str]:
    """Yield the names that a call uses as numbers, such as `n` in `arange(n - 1)`."""
    called = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
    if not isinstance(called, cst.Name) or called.value not in _TAKING_SIZES:
        return
    pending: list[cst.CSTNode] = [given.value for given in call.args if given.keyword is None]
    for part in pending:
        if isinstance(part, cst.Name):
            yield part.value
        elif isinstance(part, cst.BinaryOperation | cst.Tuple | cst.List | cst.Element):
            pending += children(part)
        elif isinstance(part, cst.Subscript):
            pending.append(part.value)


def _note_call(call: cst.Call, like: set[str], unlike: set[str]) -> None:
    if isinstance(call.func, cst.Name):
        unlike.add(call.func.value)
    elif isinstance(call.func, cst.Attribute) and isinstance(call.func.value, cst.Name):
        receiver, function = call.func.value.value, call.func.attr.value
        if receiver not in ("torch", "F"):
            if function in TENSOR_ONLY_METHODS:
                like.add(receiver)
        elif call.args and function not in _NOT_ON_A_TENSOR:
            first = call.args[0]
            takes_tensor = receiver == "F" or returns_of(f"torch.{function}") == "tensor"
            if takes_tensor and isinstance(first.value, cst.Name) and not first.star:
                like.add(first.value.value)
