"""The boundary between eager and traced code."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import count

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.events import CompiledCall
from dynamolint.analysis.domain.frames import Entry, Frame, Mode
from dynamolint.analysis.domain.joins import join_all, mapped
from dynamolint.analysis.domain.tensor_facts import (
    DEVICE,
    HISTORY,
    INTERMEDIATE,
    WITHOUT_GRADIENT,
    History,
    common_device,
)
from dynamolint.analysis.domain.tensors import TENSOR, Tensor
from dynamolint.analysis.domain.values import (
    TRUE,
    Arguments,
    Constant,
    Object,
    Series,
    Switch,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled, Invocation
from dynamolint.analysis.interpreter import calls
from dynamolint.analysis.models.torch import (
    gradients,
    marking,
    module_calls,
    shared_storage,
    stances,
    switches,
)
from dynamolint.analysis.models.torch.kinds import makes_generator, uses_cuda_graphs
from dynamolint.analysis.models.torch.repeats import traced_within_limit


def call_compiled(
    frame: Frame, node: cst.CSTNode, wrapper: Compiled, arguments: Arguments
) -> Value:
    """Call a compiled object. From eager code, that begins tracing."""
    run = frame.run
    if frame.entry is not None:
        # Dynamo inlines it, under the options of the outer compile.
        wrapper.is_called |= frame.entry.wrapper is not None
        return _call_target(frame, node, wrapper, arguments)
    if run.is_assuming:
        return _call_target(frame, node, replace(wrapper, is_in_place=False), arguments)
    wrapper.is_called |= not run.compiling.is_guessing
    run.footprint.lose_track()
    if stances.stays_eager(frame):
        return _call_uncompiled(frame, node, wrapper, arguments)
    run.compiling.invocations += 1
    invocation = Invocation(
        wrapper, frame.site(node), run.compiling.invocations, tuple(run.timeline.loops)
    )
    began = run.timeline.tick()
    arguments = shared_storage.marked(frame, node, arguments)
    arguments = marking.as_seen(frame, wrapper, arguments, began)
    for loop in invocation.loops:
        loop.calls_each_round = loop.round_began == run.timeline.branch_began
    if wrapper.first_switches is None:
        wrapper.first_switches = run.switches
    if uses_cuda_graphs(wrapper):
        invocation.device = common_device(arguments.values())
        invocation.is_inference = gradients.is_inference(frame, wrapper, arguments)
    frame.emit(node, CompiledCall, invocation, arguments, run.mode.transforms)
    if makes_generator(wrapper):  # Dynamo compiles nothing of it
        return _call_target(frame, node, wrapper, arguments)
    inputs = replace(
        arguments,
        positional=[_as_input(frame, value) for value in arguments.positional],
        keywords={name: _as_input(frame, value) for name, value in arguments.keywords.items()},
    )
    entry = entry_for(frame, wrapper)
    entry.began, entry.loops = began, invocation.loops
    entry.wrapper, entry.device = wrapper, invocation.device
    loop_depth, run.timeline.loop_depth = run.timeline.loop_depth, 0
    if not switches.has_gradients(frame):
        mark = Switch(TRUE, wrapper.site)
        run.switches = {**run.switches, switches.CALLED_WITHOUT_GRADIENTS: mark}
    try:
        with run.in_mode(Mode(entry)):
            inside = frame.at(node)
            trace = partial(_call_target, inside, node, wrapper, inputs)
            result = traced_within_limit(inside, node, wrapper, trace)
    finally:
        run.timeline.loop_depth = loop_depth
        run.switches = {
            name: one
            for name, one in run.switches.items()
            if name != switches.CALLED_WITHOUT_GRADIENTS
        }
    return _as_output(frame, result, invocation, count())


def _call_uncompiled(
    frame: Frame, node: cst.CSTNode, wrapper: Compiled, arguments: Arguments
) -> Value:
    if wrapper.is_in_place and isinstance(wrapper.target, Object):
        return module_calls.run_forward(frame, node, wrapper.target, arguments)
    return calls.call(frame, node, wrapper.target, arguments)


def entry_for(frame: Frame, wrapper: Compiled) -> Entry:
    """Return the entry for a wrapper under the config flags that are in force."""
    run = frame.run
    flags = {name: s for name, s in run.switches.items() if name.startswith("torch._")}
    settings = [*wrapper.keywords.items(), *((name, s.value) for name, s in flags.items())]
    constants = tuple((name, v.value) for name, v in settings if isinstance(v, Constant))
    sets = tuple(s.site for s in flags.values() if isinstance(s.value, Series))
    key = (wrapper.site, wrapper.is_in_loop, constants, sets, run.compiling.is_guessing)
    if key not in run.compiling.entries:
        run.compiling.entries[key] = Entry(
            wrapper.site, wrapper.label, wrapper, run.compiling.is_guessing
        )
    return run.compiling.entries[key]


def _call_target(frame: Frame, node: cst.CSTNode, wrapper: Compiled, arguments: Arguments) -> Value:
    if wrapper.is_in_place and isinstance(wrapper.target, Object):
        return module_calls.call_module(frame, node, wrapper.target, arguments)
    return calls.call(frame, node, wrapper.target, arguments)


def _as_input(frame: Frame, value: Value) -> Value:
    def convert(one: Value) -> Value:
        if type(one) is not Tensor:
            return one
        return marking.as_input(frame, Tensor(one.dtype, one.facts.kept_by("compiled input")))

    return mapped(value, convert)


def _as_output(
    frame: Frame, value: Value, invocation: Invocation, numbers: count[int], depth: int = 0
) -> Value:
    def convert(part: Value) -> Value:
        return _as_output(frame, part, invocation, numbers, depth + 1)

    if isinstance(value, Tensor):
        # An input or a weight is handed back as it is. `TENSOR` is known only from an annotation.
        is_made = INTERMEDIATE.of(value) or value is TENSOR
        history = History(frozenset({(invocation, next(numbers))}), is_output=is_made)
        output = HISTORY.on(Tensor(value.dtype), history)
        output = DEVICE.on(output, DEVICE.of(value) or invocation.device)
        return WITHOUT_GRADIENT.on(output, is_made and invocation.is_inference)
    if depth < policy.TUPLE_DEPTH and isinstance(value, Series) and value.born > 0:
        rest = value.rest and convert(value.rest)
        return Series(frame.run.timeline.tick(), value.kind, list(map(convert, value.items)), rest)
    if depth < policy.TUPLE_DEPTH and isinstance(value, Table) and value.born > 0:
        entries = {key: convert(held) for key, held in value.entries.items()}
        return Table(frame.run.timeline.tick(), entries, value.rest, value.is_exact)
    return join_all(map(convert, value.options)) if len(value.options) > 1 else value
