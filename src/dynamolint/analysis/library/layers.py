"""The methods of `nn.Module`, and torch's own layers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import libcst as cst

from dynamolint.analysis import gaps, policy
from dynamolint.analysis.events import HookRegistration, LibraryCall
from dynamolint.analysis.interpreter import attributes, calls, containers, module_calls
from dynamolint.analysis.joins import constant_of, is_none, is_unknown, join_all, truth
from dynamolint.analysis.kinds import is_module, underlying
from dynamolint.analysis.library import compiling, container_methods, tensors
from dynamolint.analysis.library.registry import models
from dynamolint.analysis.values import (
    FALSE,
    NONE,
    PARAMETER,
    STR,
    TENSOR,
    TRUE,
    UNKNOWN,
    Arguments,
    Compiled,
    Function,
    Hook,
    HookHandle,
    Instance,
    MemberName,
    Object,
    Opaque,
    Series,
    StateDict,
    Table,
    Tensor,
    Value,
)

_FAMILY = "torch.nn.Module"
_RETURNING_ITSELF = (
    "to cuda cpu half float double bfloat16 type train eval requires_grad_ to_empty share_memory"
)
_HOOKS: dict[str, Literal["pre", "forward", "backward"]] = {
    "register_forward_hook": "forward",
    "register_forward_pre_hook": "pre",
    "register_backward_hook": "backward",
    "register_full_backward_hook": "backward",
    "register_full_backward_pre_hook": "backward",
}
_ONLY_OF_MODULES = frozenset(
    {*_HOOKS, *_RETURNING_ITSELF.split(), "parameters", "named_parameters", "named_modules"}
    | {"modules", "children", "named_children", "get_submodule", "register_buffer", "apply"}
)
_RECURRENT = ("torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN", "torch.nn.MultiheadAttention")


def is_module_method(name: str, arguments: Arguments) -> bool:
    """Whether a method of an unknown object is to be taken for that of a module."""
    if name == "compile":  # Keras, regular expressions and SQL have one too
        return bool(arguments.keywords) and arguments.keywords.keys() <= compiling.COMPILE_OPTIONS
    return name in _ONLY_OF_MODULES


def children(module: Value) -> list[Value]:
    if isinstance(module, Compiled):
        return list(module.target.options)
    if not isinstance(module, Instance):
        return []
    held = containers.contents_of(module)
    parts = list(module.attributes.values())
    if isinstance(held, Series | Table):
        parts += [
            *(held.items if isinstance(held, Series) else held.entries.values()),
            held.rest or NONE,
        ]
    return [option for part in parts for option in part.options if is_module(option)]


def descendants(module: Value) -> list[Value]:
    """Return a module and all the modules below it."""
    found = {module: None}
    pending = [module]
    for parent in pending:
        for child in children(parent) if len(found) < policy.SUBMODULES else ():
            if child not in found:
                found[child] = None
                pending.append(child)
    return list(found)


def _members(call: LibraryCall, *, is_deep: bool) -> Iterator[Value]:
    assert call.receiver is not None
    found = descendants(call.receiver) if is_deep else children(call.receiver)
    yield from (module for module in found if not isinstance(module, Compiled))
    for module in found or [call.receiver]:
        if isinstance(module, Opaque):
            part = attributes.get(call.frame, call.node, module, "[]")
            if isinstance(part, Opaque):
                part.is_module = True
            yield part


@models(_FAMILY, "__init__")
def _initialise(call: LibraryCall) -> Value:
    module, arguments = call.receiver, call.arguments
    held = module.contents if isinstance(module, Instance) else None
    first = containers.contents_of(call.argument(0, "modules"))
    if isinstance(held, Table):
        containers.update(call.frame, held, first if arguments.values() else NONE, is_certain=True)
    elif isinstance(module, Instance) and isinstance(held, Series):
        given = Series(0, "list", arguments.positional, arguments.more_positional)
        if isinstance(first, Table):
            given = Series(0, "list", list(first.entries.values()), first.rest)
            module.attributes.update((str(name), part) for name, part in first.entries.items())
        elif "torch.nn.Sequential" not in module.cls.external_bases and arguments.values():
            given = containers.iterate(call.frame, call.node, first)
        containers.extend(held, list(given.items), given.rest, is_certain=True)
    elif isinstance(module, Instance) and "torch.nn.DataParallel" in module.cls.external_bases:
        module.attributes["module"] = call.argument(0, "module")
    return NONE


@models(_FAMILY, "__call__ _call_impl")
def _call(call: LibraryCall) -> Value | None:
    if not isinstance(call.receiver, Object):
        return None
    return module_calls.call_module(call.frame, call.node, call.receiver, call.arguments)


@models(_FAMILY, "forward")
def _forward(call: LibraryCall) -> Value:
    frame, module = call.frame, call.receiver
    bases = module.cls.external_bases if isinstance(module, Instance) else ("?",)
    if isinstance(module, Instance) and "module" in module.attributes:
        return calls.call(frame, call.node, module.attributes["module"], call.arguments)
    if isinstance(module, Instance) and isinstance(module.contents, Series):
        value = call.argument(0)
        for stage in filter(None, [*module.contents.items, module.contents.rest]):
            value = calls.call(frame, call.node, stage, Arguments([value]))
        return frame.tensor() if is_unknown(value) else value
    if "torch.nn.Identity" in bases:
        return call.argument(0)
    if not all(base.startswith("torch.nn.") for base in bases) or bases == (_FAMILY,):
        for base in filter(gaps.is_unread, bases):
            gaps.note(frame, call.node, "unread", base)
        return UNKNOWN
    result = tensors.computed(frame, [module or UNKNOWN, *call.arguments.values()])
    is_pair = any(base in _RECURRENT or base == "torch.nn.LSTMCell" for base in bases)
    return frame.tuple_of(result, result) if is_pair else result


@models(_FAMILY, _RETURNING_ITSELF)
def _itself(call: LibraryCall) -> Value | None:
    receiver = call.receiver
    if receiver is not None and is_unknown(receiver) and not is_module(receiver):
        # Tensors have these methods too, and in traced code it is tensors that are converted.
        if call.frame.entry is not None and call.verb not in ("train", "eval"):
            as_tensor = LibraryCall(
                f"torch.Tensor.{call.verb}", TENSOR, call.arguments, call.frame, call.node
            )
            return tensors.operate(as_tensor)
        if isinstance(receiver, Opaque) and call.verb in ("train", "eval"):
            receiver.is_module = True
    if receiver is not None and call.verb == "requires_grad_":
        is_freezing = truth(call.arguments.get(0, "requires_grad") or TRUE) is False
        for module in descendants(receiver):
            if isinstance(module, Object):
                module.is_frozen = call.frame.run.change(module) and is_freezing
    return receiver


@models(_FAMILY, "register_buffer register_parameter add_module register_module __setattr__")
@models("object", "__setattr__")
@models("dict", "__setattr__")
def _register(call: LibraryCall) -> Value:
    module, name = call.receiver or UNKNOWN, constant_of(call.argument(0, "name"))
    value = call.arguments.get(1) or join_all(
        call.arguments.keywords.get(k) for k in ("tensor", "param", "module")
    )
    if call.verb in ("register_buffer", "register_parameter"):
        value = join_all(one if is_none(one) else _as_weight(one) for one in value.options)
    if isinstance(name, str):
        attributes.write(call.frame, module, name, value)
    held = containers.contents_of(module)
    if call.verb.endswith("_module") and isinstance(held, Series):
        containers.extend(held, [value], None, is_certain=call.frame.run.change(held))
    elif call.verb.endswith("_module") and not isinstance(name, str):
        attributes.write(call.frame, module, "[]", value, is_only=False)
    return NONE


def _as_weight(value: Value) -> Tensor:
    """A weight moves with its module, so where it was made says nothing."""
    return replace(value, device=None) if isinstance(value, Tensor) else TENSOR


@models(_FAMILY, "parameters buffers named_parameters named_buffers")
def _weights(call: LibraryCall) -> Value:
    weight = PARAMETER if call.verb.endswith("parameters") else TENSOR
    return _listing(call, weight)


@models(_FAMILY, "modules children named_modules named_children")
def _submodules(call: LibraryCall) -> Value:
    return _listing(call, join_all(_members(call, is_deep=call.verb.endswith("modules"))))


def _listing(call: LibraryCall, member: Value) -> Value:
    if call.verb.startswith("named_"):
        name = MemberName(call.receiver) if call.receiver and call.frame.entry is None else STR
        member = call.frame.tuple_of(name, member)
    return call.frame.list_of(rest=member)


@models(_FAMILY, "get_submodule")
def _get_submodule(call: LibraryCall) -> Value:
    path = constant_of(call.argument(0, "target"))
    if not isinstance(path, str) or any(part.isdigit() for part in path.split(".")):
        return join_all(_members(call, is_deep=True))
    found = call.receiver or UNKNOWN
    for name in path.split("."):
        found = attributes.get(call.frame, call.node, found, name)
    return found


@models(_FAMILY, "apply")
def _apply(call: LibraryCall) -> Value | None:
    function = call.argument(0, "fn")
    body = underlying(function)
    is_in_bulk = call.frame.run.is_backdated or call.frame.run.is_assuming
    if isinstance(body, Function) and call.frame.entry is None and is_in_bulk:
        written = " ".join(body.source.syntax.identifiers(body.node))
        targets = body.source.syntax.function(body.node).targets
        is_setting = any(type(target) is cst.Attribute for target in targets)
        if not is_setting and not any(word in written for word in ("hook", "compile", "setattr")):
            return call.receiver  # it initialises weights
    calls.call(call.frame, call.node, function, Arguments([join_all(_members(call, is_deep=True))]))
    return call.receiver if is_module(call.receiver or UNKNOWN) else UNKNOWN


@models(_FAMILY, "state_dict")
def _state_dict(call: LibraryCall) -> Value:
    is_plain = call.receiver is not None and "prefix" not in call.arguments.keywords
    return StateDict(call.receiver or UNKNOWN, call.frame.site(call.node)) if is_plain else UNKNOWN


@models("state_dict", "*")
@models("torch.nn.modules.utils", "consume_prefix_in_state_dict_if_present")
def _of_state_dict(call: LibraryCall) -> Value:
    weights = call.receiver or call.argument(0)
    if not isinstance(weights, StateDict) or weights.is_edited:
        return UNKNOWN
    name = MemberName(weights.owner)
    views = {"keys": name, "values": TENSOR, "items": call.frame.tuple_of(name, TENSOR)}
    if call.verb in views:
        return call.frame.list_of(rest=views[call.verb])
    weights.is_edited = call.verb not in ("get", "copy")
    return replace(weights) if call.verb == "copy" else UNKNOWN


@models(_FAMILY, "*")
def _other_method(call: LibraryCall) -> Value | None:
    held = containers.contents_of(call.receiver or UNKNOWN)
    if isinstance(held, Series | Table):
        return container_methods.apply(call, held)
    return UNKNOWN


@models(_FAMILY, " ".join(_HOOKS))
def _register_hook(call: LibraryCall) -> Value:
    frame, module = call.frame, call.receiver or UNKNOWN
    is_on_wrapper = isinstance(module, Compiled)
    hook = Hook(call.argument(0, "hook"), module, frame.site(call.node), frame, _HOOKS[call.verb])
    hook.takes_keywords = bool(truth(call.arguments.get(None, "with_kwargs") or FALSE))
    # Dynamo watches the hooks of a module only if it had some when it was traced.
    if isinstance(module, Object) and not module.hooks:
        holders = [one for one in attributes.lineage(module) if isinstance(one, Object)]
        hook.missed_modes = frozenset().union(*(holder.traced_modes for holder in holders))
    if isinstance(module, Object):
        frame.run.change(module)
        module.hooks = (
            *(old for old in module.hooks if old.site != hook.site or old.is_removed),
            hook,
        )
        attributes.mark_written(module)
    if not is_on_wrapper:  # the wrapper's own hooks run outside the compiled code
        frame.run.hooks.append(hook)
        frame.run.forbid_memo()
        frame.emit(call.node, HookRegistration, hook)
    return HookHandle(hook)


@models("hook", "remove")
def _remove_hook(call: LibraryCall) -> Value:
    assert isinstance(call.receiver, HookHandle)
    call.receiver.hook.is_removed = True
    call.frame.run.eager_changes += call.frame.entry is None
    return NONE
