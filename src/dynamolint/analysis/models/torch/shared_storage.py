"""Arguments of a compiled call that are views of one buffer with different dtypes."""

from __future__ import annotations

import re
from collections.abc import Hashable
from itertools import combinations
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import library_name
from dynamolint.analysis.domain.tensor_facts import SHARES_STORAGE, Sharing
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import Arguments, Value
from dynamolint.analysis.interpreter import expressions
from dynamolint.analysis.models.torch import origins
from dynamolint.project.trees import dotted_name

_RESHAPING = frozenset({"view", "view_as", "reshape", "flatten", "squeeze", "unsqueeze", "detach"})
_OF_DEFAULT_DTYPE = frozenset(
    f"torch.{name}" for name in ("zeros", "ones", "empty", "rand", "randn")
)
_ALIASES = {"float": "float32", "half": "float16", "double": "float64", "int": "int32"}
_ALIASES |= {"long": "int64", "short": "int16", "cfloat": "complex64"}
_DTYPE = re.compile(r"(?:u?int|b?float|complex)(\d+)\w*")


class _View(NamedTuple):
    base: Hashable
    dtype: str | None
    cut: cst.Subscript | None = None
    is_cut_first: bool = False
    """It was indexed before it got its dtype."""

    @property
    def bits(self) -> int | None:
        found = _DTYPE.fullmatch(self.dtype or "")
        return int(found[1]) if found else None

    @property
    def bounds(self) -> tuple[str, str] | None:
        """The code of the bounds in the first dimension, where an empty one is open."""
        if self.cut is None:
            return "", ""
        first = self.cut.slice[0].slice
        if not isinstance(first, cst.Slice) or first.step is not None:
            return None
        lower, upper = (_code(one) if one else "" for one in (first.lower, first.upper))
        return "" if lower == "0" else lower, upper

    @property
    def is_at_start(self) -> bool:
        is_flat = self.cut is None or len(self.cut.slice) == 1
        return is_flat and self.bounds is not None and not self.bounds[0]


def marked(frame: Frame, node: cst.CSTNode, arguments: Arguments) -> Arguments:
    """Return the arguments of a compiled call, with a fact on two that the backend cannot merge."""
    given = arguments.values()
    if not isinstance(node, cst.Call) or sum(type(one) is Tensor for one in given) < 2:
        return arguments
    written = [(frame.values.get(id(one.value)), one.value) for one in node.args if not one.star]
    views = [(v, _view(frame, code, 0)) for v, code in written if type(v) is Tensor]
    for (first, one), (second, other) in combinations(views, 2):
        if one and other and first is not second and _clash(one, other):
            site = frame.site(node)
            new: dict[int, Value] = {
                id(tensor): SHARES_STORAGE.on(tensor, Sharing(site, side))
                for side, tensor in enumerate((first, second))
            }
            marks = arguments.with_positional([new.get(id(v), v) for v in arguments.positional])
            marks.keywords = {name: new.get(id(v), v) for name, v in arguments.keywords.items()}
            return marks
    return arguments


def _clash(one: _View, other: _View) -> bool:
    if one.base != other.base or one.dtype == other.dtype:
        return False
    if one.is_at_start and other.is_at_start:
        return True
    if one.bits is None or other.bits is None:
        return False
    # The backend compares offsets in elements, so the view with the smaller ones reaches further.
    fine, coarse = (one, other) if one.bits <= other.bits else (other, one)
    if fine.cut is None:
        return True
    if fine.bits == coarse.bits or fine.bounds is None or coarse.bounds is None:
        return False
    if fine.bounds == coarse.bounds == ("", ""):
        return True  # their rows interleave
    are_cut_first = fine.is_cut_first and coarse.is_cut_first
    return are_cut_first and fine.is_at_start and fine.bounds[1] == coarse.bounds[0]


def _view(frame: Frame, node: cst.BaseExpression, depth: int) -> _View | None:
    """Follow an expression back to the tensor that it is a view of."""
    if depth > policy.VIEW_STEPS:
        return None
    match node:
        case cst.Name() if value := origins.assigned(frame, node.value):
            return _view(frame, value, depth + 1)
        case cst.Subscript() if all(isinstance(one.slice, cst.Slice) for one in node.slice):
            whole = _view(frame, node.value, depth + 1)
            return whole._replace(cut=node) if whole and whole.cut is None else None
        case cst.Call(func=cst.Attribute() as method) if method.attr.value in _RESHAPING:
            whole = _view(frame, method.value, depth + 1)
            dtype = _dtype(frame, node.args[0].value) if len(node.args) == 1 else None
            if whole is None or dtype is None:
                return whole
            return whole._replace(dtype=dtype, is_cut_first=whole.cut is not None)
        case cst.Call():
            return _result(frame, node, depth)
    name = dotted_name(node)
    is_steady = (
        frame.facts is None or name not in frame.facts.local_names - frame.facts.assigned_once
    )
    return _View(name, None) if name and is_steady else None


def _result(frame: Frame, call: cst.Call, depth: int) -> _View | None:
    name = _named(frame, call.func)
    if name in ("torch.view_as_complex", "torch.view_as_real") and call.args:
        whole = _view(frame, call.args[0].value, depth + 1)
        return whole and whole._replace(dtype=name)
    for argument in call.args:
        if argument.keyword is not None and argument.keyword.value == "dtype":
            return _View(id(call), _dtype(frame, argument.value))
    return _View(id(call), "float32" if name in _OF_DEFAULT_DTYPE else None)


def _named(frame: Frame, node: cst.BaseExpression) -> str:
    known = frame.values.get(id(node))
    if known is None and dotted_name(node):  # a global was evaluated in another frame
        known = expressions.evaluate(frame, node)
    return (known and library_name(known)) or ""


def _dtype(frame: Frame, node: cst.BaseExpression) -> str | None:
    name = _named(frame, node).removeprefix("torch.")
    name = _ALIASES.get(name, name)
    return name if _DTYPE.fullmatch(name) else None


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)
