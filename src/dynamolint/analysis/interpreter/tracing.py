"""The boundary between eager and traced code."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.devices import common_device
from dynamolint.analysis.events import CompiledCall
from dynamolint.analysis.interpreter import calls, gradients, module_calls
from dynamolint.analysis.joins import join_all
from dynamolint.analysis.kinds import uses_cuda_graphs
from dynamolint.analysis.state import Entry, Frame, Mode
from dynamolint.analysis.values import (
    TENSOR,
    Arguments,
    Compiled,
    Constant,
    History,
    Invocation,
    Object,
    Series,
    Table,
    Tensor,
    Value,
)


def call_compiled(
    frame: Frame, node: cst.CSTNode, wrapper: Compiled, arguments: Arguments
) -> Value:
    run = frame.run
    if frame.entry is not None:
        # Dynamo inlines it, under the options of the outer compile.
        wrapper.is_called |= frame.entry.wrapper is not None
        return _call_target(frame, node, wrapper, arguments)
    if run.is_assuming:
        return _call_target(frame, node, replace(wrapper, is_in_place=False), arguments)
    wrapper.is_called |= not run.is_guessing
    run.invocations += 1
    run.forbid_memo()
    invocation = Invocation(wrapper, frame.site(node), run.tick(), tuple(run.loops))
    if wrapper.first_switches is None:
        wrapper.first_switches = run.switches
    if uses_cuda_graphs(wrapper):
        invocation.device = common_device(arguments.values())
        invocation.is_inference = gradients.is_inference(frame, wrapper, arguments)
    frame.emit(node, CompiledCall, invocation, arguments, run.mode.transforms)
    inputs = replace(
        arguments,
        positional=list(map(_as_input, arguments.positional)),
        keywords={name: _as_input(value) for name, value in arguments.keywords.items()},
    )
    entry = _entry_for(frame, wrapper)
    entry.began, entry.loops = invocation.began, invocation.loops
    # Nearly any eager statement might matter to the model, so it is traced anew only a few times.
    changes = (run.global_changes, run.eager_changes)
    if changes != entry.changes and entry.tracings[len(run.hooks)] < policy.TRACINGS:
        entry.changes = changes
        entry.tracings[len(run.hooks)] += 1
    loop_depth, run.loop_depth = run.loop_depth, 0
    try:
        with run.in_mode(Mode(entry)):
            result = _call_target(frame.at(node), node, wrapper, inputs)
    finally:
        run.loop_depth = loop_depth
    return _as_output(frame, result, invocation, count())


def _entry_for(frame: Frame, wrapper: Compiled) -> Entry:
    run = frame.run
    flags = {name: s for name, s in run.switches.items() if name.startswith("torch._")}
    settings = [*wrapper.keywords.items(), *((name, s.value) for name, s in flags.items())]
    constants = tuple((name, v.value) for name, v in settings if isinstance(v, Constant))
    key = (wrapper.site, wrapper.target.key(), constants, run.is_guessing)
    if key not in run.entries:
        run.entries[key] = Entry(wrapper.site, wrapper.label, wrapper, flags, run.is_guessing)
    return run.entries[key]


def _call_target(frame: Frame, node: cst.CSTNode, wrapper: Compiled, arguments: Arguments) -> Value:
    if wrapper.is_in_place and isinstance(wrapper.target, Object):
        return module_calls.call_module(frame, node, wrapper.target, arguments)
    return calls.call(frame, node, wrapper.target, arguments)


def _as_input(value: Value) -> Value:
    return join_all(
        Tensor(one.dtype, one.is_parameter, device=one.device) if type(one) is Tensor else one
        for one in value.options
    )


def _as_output(
    frame: Frame, value: Value, invocation: Invocation, numbers: count[int], depth: int = 0
) -> Value:
    def convert(part: Value) -> Value:
        return _as_output(frame, part, invocation, numbers, depth + 1)

    if isinstance(value, Tensor):
        # An input or a weight is handed back as it is. `TENSOR` is known only from an annotation.
        is_made = value.is_intermediate or value is TENSOR
        return Tensor(
            value.dtype,
            history=History(frozenset({(invocation, next(numbers))}), is_output=is_made),
            device=value.device or invocation.device,
            is_without_gradient=is_made and invocation.is_inference,
        )
    if depth < 3 and isinstance(value, Series) and value.born > 0:
        rest = value.rest and convert(value.rest)
        return Series(frame.run.tick(), value.kind, list(map(convert, value.items)), rest)
    if depth < 3 and isinstance(value, Table) and value.born > 0:
        entries = {key: convert(held) for key, held in value.entries.items()}
        return Table(frame.run.tick(), entries, value.rest, value.is_exact)
    return join_all(map(convert, value.options)) if len(value.options) > 1 else value
