"""`vmap`, `grad` and their kin."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.events import FunctionalCall, TransformCall
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_unknown
from dynamolint.analysis.domain.tensors import TENSOR
from dynamolint.analysis.domain.values import UNKNOWN, Arguments, Series, Table, Value
from dynamolint.analysis.domain.wrappers import Functional, Transform
from dynamolint.analysis.interpreter import calls, containers
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch.tables.names import TRANSFORMS, TRANSFORMS_THAT_CALL
from dynamolint.analysis.models.torch.tensors import new_tensor


@models("torch.func", " ".join(TRANSFORMS))
@models("functorch", " ".join(TRANSFORMS))
def _transform(call: Call) -> Value:
    frame, function = call.frame, call.argument(0, "func")
    made = Transform(call.verb, function, frame.site(call.node), call.arguments, frame)
    if call.verb not in TRANSFORMS_THAT_CALL:
        if frame.entry is None and not frame.run.timeline.is_earlier:
            frame.run.compiling.pending.append(made)
            frame.run.footprint.lose_track()
        return made
    primals = Arguments(call.arguments.positional[1:], {}, call.arguments.more_positional)
    if call.verb == "jvp":
        series = call.machine.iterate(call.argument(1, "primals"))
        primals = Arguments(list(series.items), {}, series.rest)
    result = call_transform(frame, call.node, made, primals)
    return frame.tuple_of(result, rest=result if call.verb == "jvp" else UNKNOWN)


def call_transform(frame: Frame, node: cst.CSTNode, made: Transform, arguments: Arguments) -> Value:
    """Call a function under a transform."""
    run = frame.run
    made.is_called = True
    frame.emit(node, TransformCall, made)
    with run.in_mode(run.mode._replace(transforms=(*run.mode.transforms, made))):
        result = calls.call(frame, node, made.function, arguments)
    if made.name in ("vmap", "functionalize"):
        return result
    return UNKNOWN if made.name == "grad_and_value" else new_tensor(frame)


@models("functorch", "make_functional make_functional_with_buffers combine_state_for_ensemble")
def _make_functional(call: Call) -> Value:
    frame, module = call.frame, call.argument(0, "model")
    if isinstance(module, Series):
        module = containers.element(module)
    takes_buffers = call.verb != "make_functional"
    weights = [frame.tuple_of(rest=TENSOR)] * (1 + takes_buffers)
    return frame.tuple_of(Functional(module, frame.site(call.node), takes_buffers), *weights)


def call_functional(frame: Frame, node: cst.CSTNode, callee: Functional, given: Arguments) -> Value:
    """Call the module behind what `make_functional` made, without the weights."""
    frame.emit(node, FunctionalCall, callee)
    inputs = given.with_positional(given.positional[1 + callee.takes_buffers :])
    return calls.call(frame, node, callee.module, inputs)


@models("torch.func", "functional_call")
def _functional_call(call: Call) -> Value:
    inputs, named = call.argument(2, "args"), call.argument(3, "kwargs")
    arguments = Arguments.unseen() if is_unknown(inputs) else Arguments([inputs])
    if isinstance(inputs, Series):
        arguments = Arguments(list(inputs.items), {}, inputs.rest)
    if isinstance(named, Table):
        arguments.keywords = {str(name): value for name, value in named.entries.items()}
    return call.machine.call(call.argument(0, "module"), arguments)
