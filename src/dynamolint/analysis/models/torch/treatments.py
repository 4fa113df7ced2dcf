"""What Dynamo is told to do with single functions and classes: skip, allow, forbid or replace."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

import libcst as cst

from dynamolint.analysis.domain.events import TreatedCall
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import defining_class, library_name, underlying
from dynamolint.analysis.domain.observations import BreakBan
from dynamolint.analysis.domain.run import DEFINITIONS
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Decorator,
    Function,
    Instance,
    Series,
    Value,
    force,
)
from dynamolint.analysis.domain.wrappers import DISABLED, MODULE, Treatment, Untraced
from dynamolint.analysis.interpreter import calls, invocation, type_hints
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import break_bans, flags

# Such a body is run on tensors that have no data, so only what needs the data fails.
_ON_FAKE_TENSORS = BreakBan(
    "tensor-condition",
    "in_allowed_function",
    "this function runs on fake tensors",
    only=(
        *("tensor-condition", "tensor-to-number", "tensor-as-size"),
        *("data-dependent-shape", "boolean-mask-index"),
    ),
    spared=("numpy_value", "numpy_number", "text", "captured_number"),
)


def _key(function: Value) -> Hashable:
    function = underlying(function)
    return function.node if isinstance(function, Function) else library_name(function)


def _treat(frame: Frame, given: Value, treatment: Treatment) -> None:
    """It holds for the function itself, so that every name for it is affected."""
    for function in given.items if isinstance(given, Series) else given.options:
        if key := _key(function):
            frame.run.compiling.treatments[key] = treatment
    frame.run.revise(DEFINITIONS)


def call_of_library(frame: Frame, node: cst.CSTNode, name: str, given: Arguments) -> Value | None:
    """Answer a traced call of a function without source, if Dynamo is kept from looking at it."""
    treatment = frame.run.compiling.treatments.get(name)
    if treatment is None or (treatment.kind == "allowed" and name.startswith("torch.")):
        return None
    frame.emit(node, TreatedCall, treatment, name, given)
    if treatment.substitute is not None:
        return calls.call(frame, node, treatment.substitute, given)
    return UNKNOWN if treatment.kind in ("allowed", "nonstrict") else None


def call_of_function(
    frame: Frame, node: cst.CSTNode, function: Function, given: Arguments
) -> Value | None:
    """Answer a traced call of a function with source, if Dynamo does not simply inline it."""
    first = given.get(0)
    is_bound = type(first) is Instance and function.owner in first.cls.ancestors
    ignored = flags.members(frame.run.switches.get(flags.IGNORED))  # the entry stands for it
    if not is_bound and any(_key(one) is function.node for one in ignored):
        return NONE
    treatment = frame.run.compiling.treatments.get(function.node)
    if treatment is None or frame.run.mode.is_only_run:
        return None
    is_allowed = treatment.kind in ("allowed", "nonstrict")
    if treatment.kind == "allowed" and (frame.function is None or is_bound):
        return None  # the mark is not seen on what is compiled itself, nor through a bound method
    frame.emit(node, TreatedCall, treatment, function.name, given)
    if treatment.substitute is not None:
        return calls.call(frame, node, treatment.substitute, given)
    if is_allowed:
        with break_bans.banning(frame, _ON_FAKE_TENSORS):
            return invocation.invoke(frame, node, function, given)
    return type_hints.promised_result(frame, function)


def is_disabled(module: Value) -> bool:
    """Whether it is an instance of a class under `torch.compiler.disable`."""
    return type(module) is Instance and any(map(DISABLED.of, module.cls.ancestors))


def _disabled(frame: Frame, node: cst.CSTNode, target: Value) -> Value:
    if not isinstance(target, Class):
        return Untraced(target, breaks=True)
    for name in ("__init__", "__call__"):  # its other methods are traced as ever
        if owner := defining_class(target, name):
            target.attributes[name] = Untraced(force(owner.attributes[name]), breaks=True)
    DISABLED.set(target, True)
    frame.run.revise(DEFINITIONS)
    return target


@models("torch.compiler", "disable")
def _disable(call: Call) -> Value:
    target = call.arguments.get(0, "fn")
    if target is None or target is NONE:
        return Decorator(_disabled)
    return _disabled(call.frame, call.node, target)


@models("torch.compiler", "assume_constant_result")
def _keep_out(call: Call) -> Value:
    given = call.argument(0, "fn")
    for value in given.items if isinstance(given, Series) else given.options:
        functions = value.attributes.values() if isinstance(value, Class) else [value]
        for function in map(underlying, functions):
            if isinstance(function, Function):
                function.is_untraced = True
    call.frame.run.revise(DEFINITIONS)
    return given


@models("torch.compiler", "allow_in_graph")
@models("torch._dynamo", "nonstrict_trace")
def _allow(call: Call) -> Value | None:
    given = call.arguments.get(0, "fn") or call.argument(None, "traceable_fn")
    if isinstance(given, Class):
        return given if given.base == MODULE else _keep_out(call)
    site = call.frame.site(call.node)
    is_strict = call.verb == "allow_in_graph"
    _treat(call.frame, given, Treatment("allowed" if is_strict else "nonstrict", site))
    return given


@models("torch._dynamo", "disallow_in_graph forbid_in_graph")
def _refuse(call: Call) -> Value:
    given, site = call.argument(0, "fn"), call.frame.site(call.node)
    is_error = call.verb == "forbid_in_graph"
    _treat(call.frame, given, Treatment("forbidden" if is_error else "disallowed", site))
    return given


def _substituted(original: Value, frame: Frame, node: cst.CSTNode, substitute: Value) -> Value:
    _treat(frame, original, Treatment("substituted", frame.site(node), substitute))
    return substitute


@models("torch.compiler", "substitute_in_graph")
def _substitute(call: Call) -> Value:
    return Decorator(partial(_substituted, call.argument(0, "original_fn")))


@models("torch._dynamo", "leaf_function")
def _leaf(call: Call) -> Value:
    """It runs eagerly, as one node of the graph."""
    function = call.arguments.get(0, "fn")
    return Untraced(function) if function else Decorator(lambda frame, node, body: Untraced(body))
