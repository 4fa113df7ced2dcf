"""Custom autograd functions, checkpointing and gradients."""

from __future__ import annotations

from dynamolint.analysis.domain.events import AutogradFunctionCall
from dynamolint.analysis.domain.frames import Region
from dynamolint.analysis.domain.joins import is_unknown, truth
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.tensor_facts import HISTORY, History, merged_history
from dynamolint.analysis.domain.tensors import TENSOR
from dynamolint.analysis.domain.values import FALSE, Arguments, Class, Switch, Value
from dynamolint.analysis.domain.wrappers import Switcher
from dynamolint.analysis.interpreter import attributes, containers
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import switches
from dynamolint.analysis.models.torch.tensors import new_tensor

_CHECKPOINT_OPTIONS = frozenset(
    {"use_reentrant", "preserve_rng_state", "context_fn", "determinism_check", "debug"}
)


@models("class", "apply")
def _apply_function(call: Call) -> Value | None:
    frame, node, cls = call.frame, call.node, call.receiver
    if not isinstance(cls, Class) or "torch.autograd.Function" not in cls.external_bases:
        return None
    frame.emit(node, AutogradFunctionCall, cls, call.arguments)
    context = frame.unknown(made_by="torch.autograd.FunctionCtx")
    context.attributes["saved_tensors"] = frame.tuple_of(rest=TENSOR)
    given = call.arguments.positional
    given = given if defining_class(cls, "setup_context") else [context, *given]
    forward = attributes.get(frame, node, cls, "forward")
    # Autograd records nothing inside either method.
    unrecorded = {switches.GRADIENT_MODE: Switch(FALSE, frame.site(node))}
    result = call.machine.call(Switcher(unrecorded, forward), call.arguments.with_positional(given))
    if frame.entry is not None and defining_class(cls, "backward"):
        backward = attributes.get(frame, node, cls, "backward")
        call.machine.call(Switcher(unrecorded, backward), Arguments([context, TENSOR], {}, TENSOR))
    return new_tensor(frame) if is_unknown(result) else result


@models("torch.utils.checkpoint", "checkpoint")
def _checkpoint(call: Call) -> Value:
    run, function = call.frame.run, call.argument(0, "function")
    arguments = call.arguments.with_positional(call.arguments.positional[1:])
    arguments.keywords = {
        k: v for k, v in arguments.keywords.items() if k not in _CHECKPOINT_OPTIONS
    }
    regions = (*run.mode.regions, Region("checkpoint", run.timeline.tick(), function))
    with run.in_mode(run.mode._replace(regions=regions) if call.frame.entry else run.mode):
        return call.machine.call(function, arguments)


@models("torch.utils.checkpoint", "checkpoint_sequential")
def _checkpoint_sequential(call: Call) -> Value:
    stages = call.machine.iterate(call.argument(0, "functions"))
    given = Arguments([call.argument(2, "input")])
    return call.machine.call(containers.element(stages), given)


@models("torch.autograd", "grad")
def _gradient(call: Call) -> Value:
    history = merged_history([call.argument(0, "outputs")])
    gradient = new_tensor(call.frame)
    if history and history.outputs and truth(call.arguments.get(4, "create_graph") or FALSE):
        through = min((invocation for invocation, _ in history.outputs), key=lambda one: one.number)
        taken = History(gradient_through=(through, call.frame.site(call.node)))
        gradient = HISTORY.on(gradient, taken)
    return call.frame.tuple_of(rest=gradient)


@models("torch.autograd.forward_ad", "make_dual")
def _make_dual(call: Call) -> Value:
    return HISTORY.on(TENSOR, History(is_dual=True))
