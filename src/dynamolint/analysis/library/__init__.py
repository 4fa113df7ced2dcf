"""What calls into code without source do: Python's own, torch's, and those of unknown objects."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.events import LibraryCall
from dynamolint.analysis.interpreter import calls, containers
from dynamolint.analysis.joins import is_text, is_unknown
from dynamolint.analysis.kinds import is_callable, is_module
from dynamolint.analysis.library import (  # noqa: F401 (importing them registers their models)
    autograd,
    compiling,
    container_methods,
    copies,
    descriptors,
    importing,
    layers,
    namespaces,
    operator_functions,
    python_builtins,
    record_classes,
    standard,
    switches,
    tensors,
    transforms,
)
from dynamolint.analysis.library.registry import MODELS
from dynamolint.analysis.state import Frame
from dynamolint.analysis.tables.names import PREPARING_METHODS
from dynamolint.analysis.tables.tensors import (
    MODULE_ATTRIBUTES,
    TENSOR_METHODS,
    TENSOR_ONLY_METHODS,
)
from dynamolint.analysis.values import (
    Arguments,
    Array,
    Class,
    Compiled,
    Descriptor,
    Dispatcher,
    Function,
    HookHandle,
    Instance,
    MemberName,
    Opaque,
    Series,
    StateDict,
    Table,
    Tensor,
    Untraced,
    Value,
)

_FAMILIES: dict[type, str] = {
    Array: "numpy.ndarray",
    Class: "class",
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
_MAX_MAKER_LENGTH = 120


def call(
    frame: Frame, node: cst.CSTNode, name: str, receiver: Value | None, arguments: Arguments
) -> Value:
    event = LibraryCall(name, receiver, arguments, frame, node)
    model = MODELS.get(name) or MODELS.get(f"{name.rpartition('.')[0]}.*")
    event.result = (model and model(event)) or tensors.operate(event) or _unmodelled(event)
    run = frame.run
    for observer in (run.eager if frame.entry is None else run.traced).of_call(name):
        observer(event, frame, node)
    return event.result


def call_method(
    frame: Frame, node: cst.CSTNode, receiver: Value, name: str, arguments: Arguments
) -> Value:
    family = _family(receiver, name, arguments)
    if family == "torch.Tensor" and not isinstance(receiver, Tensor):
        receiver = frame.tensor()
    return call(frame, node, f"{family}.{name}", receiver, arguments)


def _family(receiver: Value, name: str, arguments: Arguments) -> str:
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
    if layers.is_module_method(name, arguments) and not is_typed:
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


def _unmodelled(call: LibraryCall) -> Value:
    frame, given = call.frame, call.arguments.positional
    if compiling.is_declared_name(frame, call.name):
        return compiling.compile_as_declared(frame, call.node, call.name, call.arguments)
    calls.escape(frame, call.arguments.values())
    if call.verb in PREPARING_METHODS and len(given) > 1:
        return frame.tuple_of(*(_wrapped(call, value) for value in given))
    return _wrapped(call, call.argument(0))


def _wrapped(call: LibraryCall, first: Value) -> Value:
    """A library that is given a module, such as DDP or a launcher, tends to return it wrapped."""
    is_named = not call.name.startswith("?") and len(call.name) < _MAX_MAKER_LENGTH
    result = call.frame.unknown(made_by=call.name if is_named else "")
    is_wrapping = any(is_module(one) or isinstance(one, Compiled) for one in first.options)
    is_wrapping |= isinstance(first, Function) and call.verb.endswith("Module")
    if is_wrapping and not call.name.startswith(_MADE_ANEW):
        result.wraps = first
    elif call.name.startswith("torch.jit.") and any(map(is_callable, first.options)):
        return first  # Dynamo traces the original of a scripted function
    return result
