"""What calls into code without source do: Python's own, torch's, and those of unknown objects."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.bodies import CustomOperator
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_text, is_unknown
from dynamolint.analysis.domain.kinds import is_callable
from dynamolint.analysis.domain.tensors import Array, MemberName, StateDict, Tensor
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Class,
    Descriptor,
    Dispatcher,
    Function,
    Instance,
    Opaque,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled, HookHandle, Untraced
from dynamolint.analysis.interpreter import containers
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.registry import MODELS, Call, model_of, modelled_in
from dynamolint.analysis.models.torch import (
    compiling,
    forms,
    layers,
    stock_parts,
    tensors,
    treatments,
)
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.analysis.models.torch.tables.names import PREPARING_METHODS
from dynamolint.analysis.models.torch.tables.tensors import (
    MODULE_ATTRIBUTES,
    TENSOR_METHODS,
    TENSOR_ONLY_METHODS,
)
from dynamolint.analysis.models.torch.tensors import new_tensor
from dynamolint.analysis.models.unread_functions import followed

_FAMILIES: dict[type, str] = {
    Array: "numpy.ndarray",
    Class: "class",
    CustomOperator: "custom_op",
    Descriptor: "property",
    Dispatcher: "dispatcher",
    HookHandle: "hook",
    MemberName: "str",
    StateDict: "state_dict",
    Table: "dict",
    Tensor: "torch.Tensor",
    Untraced: "custom_op",
}
_MADE_ANEW = ("torch.jit.", "torch.fx.", "torch.export.", "torch.onnx.", "torch.optim.")
_METHODS = (TENSOR_METHODS, MODULE_ATTRIBUTES, frozenset([*dir(dict), *dir(list), *dir(str)]))


def call(
    frame: Frame, node: cst.CSTNode, name: str, receiver: Value | None, given: Arguments
) -> Value:
    """Call a function by its dotted name, and tell the rules."""
    is_treated = frame.entry is not None and name in frame.run.compiling.treatments
    if is_treated and (answer := treatments.call_of_library(frame, node, name, given)):
        return answer
    event = Call(name, receiver, given, UNKNOWN, frame, node)
    model = model_of(name)
    event.result = (model and model(event)) or tensors.operate(event) or _unmodelled(event)
    run = frame.run
    if run.mode.regions:
        event.result = forms.result_of(frame, node, event)
    if observer := (run.eager if frame.entry is None else run.traced).of_call(name):
        observer.show(event, frame, node)
    return event.result


def call_method(
    frame: Frame, node: cst.CSTNode, receiver: Value, name: str, given: Arguments
) -> Value:
    """Call a method that has no source, under the name of what its receiver seems to be."""
    family = _family(receiver, name, given)
    if family == "torch.Tensor" and not isinstance(receiver, Tensor):
        receiver = new_tensor(frame)
    return call(frame, node, f"{family}.{name}", receiver, given)


def _family(receiver: Value, name: str, arguments: Arguments) -> str:
    cls = receiver.cls if type(receiver) is Instance else receiver
    if type(cls) is Class and cls.base and (base := modelled_in(MODELS, cls, name)):
        return base
    if type(receiver) in _FAMILIES:
        return _FAMILIES[type(receiver)]
    if isinstance(receiver, Series):
        return "list"
    if is_module(receiver) or isinstance(receiver, Compiled):
        return "torch.nn.Module"
    if isinstance(receiver, Instance):
        held = containers.contents_of(receiver)
        return "dict" if isinstance(held, Table) else "list" if held is not receiver else "object"
    if not is_unknown(receiver):
        return "str" if is_text(receiver) else "number"
    made_by = receiver.made_by if isinstance(receiver, Opaque) else ""
    is_typed = made_by.startswith(
        ("logging.", "torch.optim.", "torch.Generator", "re.", "pathlib.")
    )
    if not is_typed and _is_tensor_method(name, arguments):
        return "torch.Tensor"
    is_stock = name == "compile" and isinstance(receiver, Opaque) and stock_parts.is_stock(receiver)
    if is_stock or (layers.is_module_method(name, arguments) and not is_typed):
        return "torch.nn.Module"
    return f"{made_by}()" if made_by else "?"


def is_known_method(name: str) -> bool:
    """Whether tensors, modules or containers have a method of this name, which is no `forward`."""
    return name != "forward" and any(name in names for names in _METHODS)


def _is_tensor_method(name: str, arguments: Arguments) -> bool:
    if name in ("size", "dim", "unique", "clone", "softmax", "sigmoid", "norm", "gather"):
        return True
    if name == "backward":
        return not arguments.positional
    return name in TENSOR_ONLY_METHODS or (name in TENSOR_METHODS and "dim" in arguments.keywords)


def _unmodelled(call: Call) -> Value:
    frame, given = call.frame, call.arguments.positional
    if compiling.is_declared_name(frame, call.name):
        return compiling.compile_as_declared(frame, call.node, call.name, call.arguments)
    if result := followed(call):
        return result
    escape(frame, call.arguments.values())
    if call.verb in PREPARING_METHODS and len(given) > 1:
        return frame.tuple_of(*(_wrapped(call, value) for value in given))
    return _wrapped(call, call.argument(0))


def _wrapped(call: Call, first: Value) -> Value:
    """A library that is given a module, such as DDP or a launcher, tends to return it wrapped."""
    is_named = not call.name.startswith("?") and len(call.name) < policy.MAKER
    result = call.frame.unknown(made_by=call.name if is_named else "")
    if call.verb == "__call__" and isinstance(call.receiver, Opaque):
        result.cut = call.receiver.cut
    is_wrapping = any(is_module(one) or isinstance(one, Compiled) for one in first.options)
    is_wrapping |= isinstance(first, Function) and call.verb.endswith("Module")
    if is_wrapping and not call.name.startswith(_MADE_ANEW):
        result.wraps = first
    elif call.name.startswith("torch.jit.") and any(map(is_callable, first.options)):
        return first  # Dynamo traces the original of a scripted function
    return result
