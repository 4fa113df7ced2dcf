"""Custom autograd functions, checkpointing, gradients and structured control flow."""

from __future__ import annotations

from dataclasses import replace

from dynamolint.analysis.events import AutogradFunctionCall, LibraryCall
from dynamolint.analysis.interpreter import attributes, calls, containers
from dynamolint.analysis.joins import is_unknown, join_all, truth
from dynamolint.analysis.kinds import defining_class
from dynamolint.analysis.library import tensors
from dynamolint.analysis.library.registry import models
from dynamolint.analysis.state import Region
from dynamolint.analysis.values import FALSE, TENSOR, Arguments, Class, History, Tensor, Value

_CHECKPOINT_OPTIONS = frozenset(
    {"use_reentrant", "preserve_rng_state", "context_fn", "determinism_check", "debug"}
)


@models("class", "apply")
def _apply_function(call: LibraryCall) -> Value | None:
    frame, node, cls = call.frame, call.node, call.receiver
    if not isinstance(cls, Class) or "torch.autograd.Function" not in cls.external_bases:
        return None
    frame.emit(node, AutogradFunctionCall, cls, call.arguments)
    context = frame.unknown()
    context.attributes["saved_tensors"] = frame.tuple_of(rest=TENSOR)
    given = call.arguments.positional
    given = given if defining_class(cls, "setup_context") else [context, *given]
    forward = attributes.get(frame, node, cls, "forward")
    result = calls.call(frame, node, forward, call.arguments.with_positional(given))
    if frame.entry is not None and defining_class(cls, "backward"):
        backward = attributes.get(frame, node, cls, "backward")
        calls.call(frame, node, backward, Arguments([context, TENSOR], {}, TENSOR))
    return frame.tensor() if is_unknown(result) else result


@models("torch.utils.checkpoint", "checkpoint")
def _checkpoint(call: LibraryCall) -> Value:
    run, function = call.frame.run, call.argument(0, "function")
    arguments = call.arguments.with_positional(call.arguments.positional[1:])
    arguments.keywords = {
        k: v for k, v in arguments.keywords.items() if k not in _CHECKPOINT_OPTIONS
    }
    regions = (*run.mode.regions, Region("checkpoint", run.tick(), function))
    with run.in_mode(run.mode._replace(regions=regions) if call.frame.entry else run.mode):
        return calls.call(call.frame, call.node, function, arguments)


@models("torch.utils.checkpoint", "checkpoint_sequential")
def _checkpoint_sequential(call: LibraryCall) -> Value:
    stages = containers.iterate(call.frame, call.node, call.argument(0, "functions"))
    given = Arguments([call.argument(2, "input")])
    return calls.call(call.frame, call.node, containers.element(stages), given)


@models("torch", "cond")
def _cond(call: LibraryCall) -> Value:
    operands = containers.iterate(call.frame, call.node, call.argument(3, "operands"))
    arms = join_all([call.argument(1, "true_fn"), call.argument(2, "false_fn")])
    return calls.call(
        call.frame, call.node, arms, Arguments(list(operands.items), {}, operands.rest)
    )


@models("torch.autograd", "grad")
def _gradient(call: LibraryCall) -> Value:
    history = tensors.merged_history([call.argument(0, "outputs")])
    gradient = call.frame.tensor()
    if history and history.outputs and truth(call.arguments.get(4, "create_graph") or FALSE):
        through = min((invocation for invocation, _ in history.outputs), key=lambda one: one.began)
        gradient = replace(
            gradient, history=History(gradient_through=(through, call.frame.site(call.node)))
        )
    return call.frame.tuple_of(rest=gradient)


@models("torch.autograd.forward_ad", "make_dual")
def _make_dual(call: LibraryCall) -> Value:
    return Tensor(history=History(is_dual=True))
