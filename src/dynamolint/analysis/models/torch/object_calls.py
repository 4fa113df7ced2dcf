"""Calling modules and torch's wrappers, and which calls of functions concern compiling."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.bodies import CustomOperator
from dynamolint.analysis.domain.events import CheckedCall, UntracedCall
from dynamolint.analysis.domain.frames import EAGER, Frame
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.machine import Relevance
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Constant,
    Function,
    Instance,
    Opaque,
    Value,
)
from dynamolint.analysis.domain.wrappers import (
    Compiled,
    Functional,
    NestedRegion,
    Switcher,
    Transform,
    Untraced,
)
from dynamolint.analysis.interpreter import calls, type_hints
from dynamolint.analysis.models import named_calls
from dynamolint.analysis.models.registry import MODELS, OVERRIDES, Call, modelled_in
from dynamolint.analysis.models.torch import (
    compiling,
    control_flow,
    custom_calls,
    module_calls,
    switches,
    tracing,
    transforms,
    treatments,
)
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.analysis.models.torch.tensors import new_tensor

# What `assume_constant_result` sets. A library that must not import torch sets it by hand.
_CONSTANT_RESULT = "_dynamo_marked_constant"
CHECKED_BY = "<checked by>"
"""The attribute of a function that names the package which checks its calls."""


def call_object(frame: Frame, node: cst.CSTNode, callee: Value, given: Arguments) -> Value | None:
    """Call a modelled value, an unknown object, or an instance that has no `__call__`."""
    match callee:
        case Instance() if modelled_in(MODELS, callee.cls, "__call__"):
            return named_calls.call_method(frame, node, callee, "__call__", given)
        case Instance():
            is_known = is_module(callee)
            return module_calls.call_module(frame, node, callee, given) if is_known else UNKNOWN
        case Opaque():
            return module_calls.call_opaque(frame, node, callee, given)
        case Compiled():
            return tracing.call_compiled(frame, node, callee, given)
        case CustomOperator():
            return custom_calls.call_operator(frame, node, callee, given)
        case NestedRegion():
            return control_flow.call_region(frame, node, callee, given)
        case Untraced():
            return _call_untraced(frame, node, callee, given)
        case Transform():
            return transforms.call_transform(frame, node, callee, given)
        case Functional():
            return transforms.call_functional(frame, node, callee, given)
        case Switcher():
            return switches.call_switcher(frame, node, callee, given)
        case Tensor():
            return new_tensor(frame)
    return None


def _call_untraced(frame: Frame, node: cst.CSTNode, callee: Untraced, given: Arguments) -> Value:
    if frame.entry is None:
        return calls.call(frame, node, callee.function, given)
    frame.emit(node, UntracedCall, callee)
    if callee.breaks:
        with frame.run.in_mode(EAGER):
            return calls.call(frame.at(node), node, callee.function, given)
    return type_hints.promised_result(frame, underlying(callee))


def intercept(
    frame: Frame, node: cst.CSTNode, function: Function, given: Arguments
) -> Value | None:
    """Answer for a function that the settings say compiles, or that Dynamo keeps out of."""
    if compiling.is_declared_compiler(frame, function):
        return compiling.compile_as_declared(frame, node, function.name, given)
    is_overridden = function.name in OVERRIDES and function.source.is_foreign
    if is_overridden and (answer := _overridden(frame, node, function, given)):
        return answer
    if frame.entry is not None and (
        answer := treatments.call_of_function(frame, node, function, given)
    ):
        return answer
    is_marked = function.is_untraced or _CONSTANT_RESULT in function.attributes
    if not is_marked and type(checker := function.attributes.get(CHECKED_BY)) is Constant:
        frame.emit(node, CheckedCall, function, str(checker.value))
    if not is_marked or frame.entry is None:
        return None
    is_question = all(type(value) is Constant for value in given.values())
    if is_question and frame.run.sources.project.environment is not None:
        with frame.run.in_mode(EAGER):  # Dynamo runs it, and it may ask what is installed
            answer = calls.call(frame.at(node), node, function, given)
        if type(answer) is Constant:
            return answer
    return type_hints.promised_result(frame, function)


def _overridden(
    frame: Frame, node: cst.CSTNode, function: Function, given: Arguments
) -> Value | None:
    package = frame.run.sources.imports.module_names(function.source.path)[0].partition(".")[0]
    if (model := OVERRIDES[function.name].get(package)) is None:
        return None
    receiver = given.get(0) if function.owner else None
    rest = given.with_positional(given.positional[receiver is not None :])
    return model(Call(f"{package}.{function.name}", receiver, rest, UNKNOWN, frame, node))


def relevance(function: Function, given: Arguments) -> Relevance | None:
    """Say whether an eager call builds or runs a module, or has to do with a compiled object."""
    options = [option for value in given.values() for option in value.options]
    is_forward = function.name.endswith(".forward")
    is_own = is_forward or function.name.endswith("__init__")
    if (
        (is_own and options and is_module(options[0]))
        or any(isinstance(option, Compiled | Transform) for option in options)
        or function.source.syntax.may_compile(function.node)
    ):
        return "uses" if is_forward else "builds"
    return None
