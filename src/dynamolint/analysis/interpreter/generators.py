"""Generators run only as far as their items are asked for."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.values import Constant, Function

# Kept among the variables, so that each path has its own count and a merge forgets it.
_WANTED = "<items wanted>"


def demand(frame: Frame, node: cst.CSTNode) -> int | None:
    """Return how many items are taken of the generator that `node` makes, or None if maybe all."""
    return frame.facts.items_taken(node) if frame.facts and frame.entry else None


def demand_of_call(caller: Frame, node: cst.CSTNode, function: Function) -> int | None:
    """Return the demand on a call, if it makes a generator that goes straight to the caller."""
    if caller.entry is None or not function.source.syntax.function(function.node).is_generator:
        return None
    is_direct = type(node) is cst.Call and not getattr(function.node, "decorators", ())
    callee = caller.values.get(id(node.func)) if type(node) is cst.Call else None
    is_direct &= function in (callee, getattr(callee, "function", None))
    return demand(caller, node) if is_direct else None


def start(frame: Frame, wanted: int | None) -> bool:
    """Note the demand in the frame of a call. Return whether the body begins to run."""
    if wanted:
        frame.scope.variables[_WANTED] = Constant(wanted)
    return wanted != 0


def is_resumed(frame: Frame) -> bool:
    """Count a `yield` statement, and return whether the code after it runs."""
    wanted = frame.scope.variables.get(_WANTED)
    if type(wanted) is not Constant or not isinstance(wanted.value, int):
        return True
    frame.scope.variables[_WANTED] = Constant(wanted.value - 1)
    return wanted.value > 1
