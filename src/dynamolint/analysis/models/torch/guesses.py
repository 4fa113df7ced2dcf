"""Which unknown parameters and variables are tensors, judged by how a function uses them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.tensors import TENSOR
from dynamolint.analysis.domain.values import Value
from dynamolint.analysis.models.torch.tables.tensors import (
    TENSOR_ATTRIBUTES,
    TENSOR_ONLY_METHODS,
    returns_of,
)
from dynamolint.analysis.models.torch.tensors import new_tensor
from dynamolint.analysis.syntax.function_facts import FunctionFacts
from dynamolint.project.trees import children, dotted_name, walk

_TAKING_SIZES = frozenset({"arange", "range", "zeros", "ones", "view", "expand", "new_zeros"})


# The first argument of these is a size, a list or a plain number as often as a tensor.
_NOT_ON_A_TENSOR = frozenset(
    {"arange", "as_tensor", "asarray", "block_diag", "cat", "column_stack", "concat", "concatenate"}
    | {"dstack", "einsum", "empty", "eye", "from_numpy", "frombuffer", "full", "hstack", "linspace"}
    | {"logspace", "meshgrid", "normal", "ones", "pow", "rand", "randint", "randn", "randperm"}
    | {"scalar_tensor", "stack", "tensor", "tril_indices", "triu_indices", "vstack", "zeros"}
    | {"hann_window", "hamming_window", "range", "sparse_coo_tensor", "empty_strided"}
)
_KNOWN: WeakKeyDictionary[FunctionFacts, dict[str, bool]] = WeakKeyDictionary()


def guess_parameter(frame: Frame, parameter: cst.Param, position: int) -> Value | None:
    """Return what traced code takes an unannotated parameter for, if no caller says."""
    assert frame.facts is not None
    assert frame.function is not None
    evidence = _evidence(frame.facts).get(parameter.name.value)
    if evidence is None:
        is_outermost = frame.caller is not None and frame.caller.function is None
        is_method = frame.function.owner is not None and frame.facts.named[0].name.value == "self"
        is_first = position == is_method and parameter.default is None
        evidence = is_first and (is_outermost or frame.function.name.endswith(".forward"))
    return TENSOR if evidence else None


def guess_variable(frame: Frame, name: str) -> Value | None:
    """Return what traced code takes a variable for that is assigned something unknown."""
    facts = frame.facts
    if facts is None or name not in facts.assigned_once:
        return None
    return new_tensor(frame) if _evidence(facts).get(name) else None


def _evidence(facts: FunctionFacts) -> dict[str, bool]:
    if facts not in _KNOWN:
        _KNOWN[facts] = _evidence_in(facts)
    return _KNOWN[facts]


def _evidence_in(facts: FunctionFacts) -> dict[str, bool]:
    """Whether a name is used as only a tensor can be (true), or as no tensor can (false)."""
    like: set[str] = set()
    unlike: set[str] = set()
    stored = {dotted_name(target) for target in facts.targets}
    other_uses: Counter[str] = Counter()
    for below in walk(facts.node.body):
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
    rebound = {target.value for target in facts.targets if isinstance(target, cst.Name)}
    return dict.fromkeys(like, True) | dict.fromkeys(unlike - (like - rebound), False)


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
