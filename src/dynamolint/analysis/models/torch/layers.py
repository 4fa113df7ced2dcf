"""The methods of `nn.Module`, and torch's own layers."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Literal

from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.events import HookRegistration
from dynamolint.analysis.domain.joins import constant_of, is_none, is_unknown, join_all, truth
from dynamolint.analysis.domain.kinds import lineage
from dynamolint.analysis.domain.summaries import summarised
from dynamolint.analysis.domain.tensor_facts import DEVICE, WEIGHT
from dynamolint.analysis.domain.tensors import TENSOR, MemberName, StateDict, Tensor
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Arguments,
    Instance,
    Object,
    Opaque,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import FROZEN, HOOKS, MODULE, Compiled, Hook, HookHandle
from dynamolint.analysis.interpreter import attributes, containers, parts
from dynamolint.analysis.models.python import container_methods
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import (
    arrays,
    compiling,
    module_calls,
    shaping,
    submodules,
    tensors,
    training,
)
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.analysis.models.torch.tensors import new_tensor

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
ADDED_METHODS: set[str] = set()
"""Methods that a framework gives its modules, and models as if all modules had them."""
_RECURRENT = ("torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN", "torch.nn.MultiheadAttention")


def is_module_method(name: str, arguments: Arguments) -> bool:
    """Whether a method of an unknown object is to be taken for that of a module."""
    if name == "compile":  # Keras, regular expressions and SQL have one too
        return bool(arguments.keywords) and arguments.keywords.keys() <= compiling.COMPILE_OPTIONS
    return name in _ONLY_OF_MODULES or name in ADDED_METHODS


@models(MODULE, "__init__")
def _initialise(call: Call) -> Value:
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
            given = call.machine.iterate(first)
        containers.extend(held, list(given.items), given.rest, is_certain=True)
    elif isinstance(module, Instance) and "torch.nn.DataParallel" in module.cls.external_bases:
        module.attributes["module"] = call.argument(0, "module")
    elif isinstance(module, Instance):
        arrays.keep_settings(module, call)
    return NONE


@models(MODULE, "__call__ _call_impl")
def _call(call: Call) -> Value | None:
    if not isinstance(call.receiver, Object):
        return None
    return module_calls.call_module(call.frame, call.node, call.receiver, call.arguments)


@models(MODULE, "forward")
def _forward(call: Call) -> Value:
    frame, module = call.frame, call.receiver
    bases = module.cls.external_bases if isinstance(module, Instance) else ("?",)
    if isinstance(module, Instance):
        if "torch.nn.DataParallel" in bases:
            return call.machine.call(call.machine.get(module, "module"), call.arguments)
        if isinstance(module.contents, Series):
            run_stages = partial(_run_stages, call, module.contents)
            return summarised(frame, call.node, module, call.arguments, run_stages, frame.distance)
    if "torch.nn.Identity" in bases:
        return call.argument(0)
    if not all(base.startswith("torch.nn.") for base in bases) or bases == (MODULE,):
        for base in filter(gaps.is_unread, bases):
            gaps.note(frame, call.node, "unread", base)
        return UNKNOWN
    result = tensors.computed(frame, [module or UNKNOWN, *call.arguments.values()])
    result = shaping.with_sizes(frame, result, shaping.of_layer(call, bases[0].rpartition(".")[2]))
    is_pair = any(base in _RECURRENT or base == "torch.nn.LSTMCell" for base in bases)
    return frame.tuple_of(result, result) if is_pair else result


def _run_stages(call: Call, stages: Series) -> Value:
    value = call.argument(0)
    for stage in filter(None, [*stages.items, stages.rest]):
        value = call.machine.call(stage, Arguments([value]))
    return new_tensor(call.frame) if is_unknown(value) else value


@models(MODULE, _RETURNING_ITSELF)
def _itself(call: Call) -> Value | None:
    receiver = call.receiver
    if call.verb == "train" and len(call.arguments.values()) > 1:
        return UNKNOWN  # the method of some other object, which this is only one option for
    if receiver is not None and call.verb in ("train", "eval"):
        mode = FALSE if call.verb == "eval" else call.arguments.get(0, "mode") or TRUE
        training.set_mode(call.frame, receiver, mode)
    if receiver is not None and is_unknown(receiver) and not is_module(receiver):
        # Tensors have these methods too, and in traced code it is tensors that are converted.
        if call.frame.entry is not None and call.verb not in ("train", "eval"):
            return tensors.operate(replace(call, name=f"torch.Tensor.{call.verb}", receiver=TENSOR))
        if isinstance(receiver, Opaque) and call.verb in ("train", "eval"):
            attributes.learn_base(call.frame, receiver, MODULE)
    if receiver is not None and call.verb == "requires_grad_":
        is_freezing = truth(call.arguments.get(0, "requires_grad") or TRUE) is False
        for module in submodules.descendants(call.frame, receiver):
            if isinstance(module, Object):
                FROZEN.set(module, call.frame.run.change(module) and is_freezing)
    return receiver


@models(MODULE, "register_buffer register_parameter add_module register_module __setattr__")
@models("object", "__setattr__")
@models("dict", "__setattr__")
def _register(call: Call) -> Value:
    module, name = call.receiver or UNKNOWN, constant_of(call.argument(0, "name"))
    value = call.arguments.get(1) or join_all(
        call.arguments.keywords.get(k) for k in ("tensor", "param", "module")
    )
    if call.verb in ("register_buffer", "register_parameter"):
        value = join_all(one if is_none(one) else _as_weight(one) for one in value.options)
    held = containers.contents_of(module)
    is_placed = isinstance(name, str) and held is module
    if not is_placed and parts.put_back(call.frame, module, value):
        return NONE
    if isinstance(name, str):
        attributes.write(call.frame, module, name, value)
    if call.verb.endswith("_module") and isinstance(held, Series):
        containers.extend(held, [value], None, is_certain=call.frame.run.change(held))
    elif call.verb.endswith("_module") and isinstance(held, Table):
        containers.store_item(call.frame, held, call.argument(0, "name"), value, is_only=True)
    elif call.verb.endswith("_module") and not isinstance(name, str):
        attributes.write(call.frame, module, "[]", value, is_only=False)
    return NONE


def _as_weight(value: Value) -> Value:
    """A weight moves with its module, so where it was made says nothing."""
    if isinstance(value, Instance) and not is_module(value):
        return value  # it is of a subclass
    return shaping.as_weight(DEVICE.on(value, None), value) if isinstance(value, Tensor) else TENSOR


@models(MODULE, "parameters buffers named_parameters named_buffers")
def _weights(call: Call) -> Value:
    weight = WEIGHT if call.verb.endswith("parameters") else TENSOR
    return submodules.listing(call, weight)


@models(MODULE, "state_dict")
def _state_dict(call: Call) -> Value:
    is_plain = call.receiver is not None and "prefix" not in call.arguments.keywords
    return StateDict(call.receiver or UNKNOWN, call.frame.site(call.node)) if is_plain else UNKNOWN


@models("state_dict", "*")
@models("torch.nn.modules.utils", "consume_prefix_in_state_dict_if_present")
def _of_state_dict(call: Call) -> Value:
    weights = call.receiver or call.argument(0)
    if not isinstance(weights, StateDict) or weights.is_edited:
        return UNKNOWN
    name = MemberName(weights.owner)
    views = {"keys": name, "values": TENSOR, "items": call.frame.tuple_of(name, TENSOR)}
    if call.verb in views:
        return call.frame.list_of(rest=views[call.verb])
    weights.is_edited = call.verb not in ("get", "copy")
    return replace(weights) if call.verb == "copy" else UNKNOWN


@models(MODULE, "*")
def _other_method(call: Call) -> Value | None:
    held = containers.contents_of(call.receiver or UNKNOWN)
    if isinstance(held, Series | Table):
        return container_methods.apply(call, held)
    return UNKNOWN


@models(MODULE, " ".join(_HOOKS))
def _register_hook(call: Call) -> Value:
    frame, module = call.frame, call.receiver or UNKNOWN
    is_on_wrapper = isinstance(module, Compiled)
    hook = Hook(call.argument(0, "hook"), module, frame.site(call.node), frame, _HOOKS[call.verb])
    hook.takes_keywords = bool(truth(call.arguments.get(None, "with_kwargs") or FALSE))
    # Dynamo watches the hooks of a module only if it had some when it was traced.
    if isinstance(module, Object):
        earlier, traced = HOOKS.of(module) or (), frame.run.compiling.traced_modes
        holders = () if earlier else lineage(module)
        hook.missed_modes = frozenset().union(*(traced.get(holder, ()) for holder in holders))
        frame.run.change(module)
        kept = (old for old in earlier if old.site != hook.site or old.is_removed)
        HOOKS.set(module, (*kept, hook))
        attributes.mark_written(call.frame, module)
    if not is_on_wrapper:  # the wrapper's own hooks run outside the compiled code
        frame.run.compiling.hooks.append(hook)
        frame.run.calls.news += frame.entry is None
        frame.run.footprint.lose_track()
        frame.emit(call.node, HookRegistration, hook)
    return HookHandle(hook)


@models("hook", "remove")
def _remove_hook(call: Call) -> Value | None:
    if not isinstance(call.receiver, HookHandle):
        return None  # a package may have this name
    call.receiver.hook.is_removed = True
    call.frame.run.revise(HOOKS)
    return NONE
