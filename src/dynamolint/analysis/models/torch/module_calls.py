"""Calling an `nn.Module`: its hooks, its `forward`, and what `module.compile()` did to it."""

from __future__ import annotations

from collections import Counter

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.events import HookCall, ModuleCall, UntracedCall
from dynamolint.analysis.domain.frames import EAGER, Block, Doubt, Frame, Region
from dynamolint.analysis.domain.joins import join_all, options_of, truth
from dynamolint.analysis.domain.summaries import repeatably
from dynamolint.analysis.domain.tensors import TENSOR
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Function,
    Instance,
    Object,
    Opaque,
    Value,
)
from dynamolint.analysis.domain.wrappers import COMPILED_IN_PLACE, HOOKS, Compiled, Hook, Untraced
from dynamolint.analysis.interpreter import attributes, calls
from dynamolint.analysis.models import named_calls
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.torch import (
    distributed,
    flags,
    stock_parts,
    switches,
    tracing,
    treatments,
)


def call_module(frame: Frame, node: cst.CSTNode, module: Object, arguments: Arguments) -> Value:
    """Call a module, which can reach itself with no function between, as its own hook or stage."""
    outer = frame.reached
    reached = frame.reached = outer or Counter()
    reached[module] += 1
    try:
        if reached[module] <= policy.MODULE_REPEATS:
            return _call_with_hooks(frame, node, module, arguments)
        frame.run.footprint.lose_track(frame.scope.born)
        return UNKNOWN
    finally:
        frame.reached = outer


def _note_traced(frame: Frame, module: Object, has_gradients: bool) -> None:
    wrapper = frame.entry.wrapper if frame.entry else None
    # The hooks of the compiled module itself run before tracing begins, so a late one is seen.
    if not (wrapper and wrapper.target is module and type(module) is Instance):
        modes = frame.run.compiling.traced_modes
        modes.setdefault(module, set()).add(has_gradients)


def _call_with_hooks(
    frame: Frame, node: cst.CSTNode, module: Object, arguments: Arguments
) -> Value:
    if frame.entry is None:
        if wrapper := COMPILED_IN_PLACE.of(module):
            return tracing.call_compiled(frame, node, wrapper, arguments)
        return run_forward(frame, node, module, arguments)
    if treatments.is_disabled(module):
        frame.emit(node, UntracedCall, Untraced(module, breaks=True))
        with frame.run.in_mode(EAGER):
            return run_forward(frame.at(node), node, module, arguments)
    frame.emit(node, ModuleCall, module, arguments)
    distributed.note_call(frame, node, module)
    repeatably(frame, _note_traced, module, switches.has_gradients(frame))
    registered = HOOKS.of(module)
    if not registered:
        return run_forward(frame, node, module, arguments)
    frame.run.consult(HOOKS)
    hooks = [hook for hook in registered if not hook.is_removed]
    inputs = frame.tuple_of(*arguments.positional, rest=arguments.more_positional)
    for hook in hooks:
        if hook.kind == "pre":
            run_hook(frame, node, hook, [module, inputs])
    result = run_forward(frame, node, module, arguments)
    for hook in hooks:
        if hook.kind != "pre":
            run_hook(frame, node, hook, [module, inputs, TENSOR if result is UNKNOWN else result])
    return result


def run_hook(frame: Frame, node: cst.CSTNode, hook: Hook, given: list[Value]) -> None:
    """Walk a hook in traced code, unless it was added too late to run."""
    hook.was_traced = True
    is_missed = switches.has_gradients(frame) in hook.missed_modes
    if is_missed and (unguarded := frame.run.switch(f"{flags.DYNAMO}skip_nnmodule_hook_guards")):
        is_missed = truth(unguarded.value) is True
    is_late = hook.is_added_while_tracing or is_missed
    frame.emit(node, HookCall, hook, is_late)
    if hook.kind != "backward" and not is_late:
        run = frame.run
        given = [*given[:2], UNKNOWN, *given[2:]] if hook.takes_keywords else given
        regions = (*run.mode.regions, Region("hook", run.timeline.tick(), hook))
        with run.in_mode(run.mode._replace(regions=regions)), run.timeline.perhaps():
            calls.call(frame, node, hook.function, Arguments(given))


def run_forward(frame: Frame, node: cst.CSTNode, module: Object, arguments: Arguments) -> Value:
    """Call a module past its hooks, and past what `module.compile()` did to it."""
    if isinstance(module, Instance):
        return calls.call(frame, node, attributes.get(frame, node, module, "forward"), arguments)
    assert isinstance(module, Opaque)
    replaced = module.attributes.get("forward", UNKNOWN)
    frame.run.footprint.read(module, "forward", module.attributes.get("forward"))
    known = [one for one in replaced.options if not isinstance(one, Opaque) and one is not UNKNOWN]
    if isinstance(module.wraps, Function):  # the library decides what that is given
        return calls.call(frame, node, module.wraps, Arguments.unseen())
    if known or module.wraps is not None:
        return calls.call(frame, node, join_all(known or [module.wraps]), arguments)
    gaps.note_call_of(frame, node, module)
    if module.is_written:
        _call_parts(frame, node, module)
    if frame.entry is not None and stock_parts.is_stock(module):
        _call_replacements(frame, node, module)
    escape(frame, arguments.values())
    return UNKNOWN


def _call_replacements(frame: Frame, node: cst.CSTNode, module: Opaque) -> None:
    """Whether the library's `forward` calls such a part cannot be read, and so is a condition."""
    frame.run.footprint.lose_track(module.born)
    for part in stock_parts.replaced_in(module):
        block = Block(node, True, Doubt.CONDITIONAL, encloses=False, choice=part.cls.name)
        frame.blocks.append(block)
        try:
            calls.call(frame, node, part, Arguments.unseen())
        finally:
            frame.blocks.remove(block)


def _call_parts(frame: Frame, node: cst.CSTNode, module: Opaque) -> None:
    """A module without source is taken to call the parts of it that were compiled or hooked."""
    frame.run.footprint.lose_track(module.born)
    for name, part in list(module.attributes.items()):
        for option in part.options:
            is_own = isinstance(option, Opaque) and option.parent is module
            is_marked = isinstance(option, Opaque) and option.key() is option
            if (is_own and is_marked) or (isinstance(option, Compiled) and name != "forward"):
                calls.call(frame, node, option, Arguments.unseen())


def call_opaque(frame: Frame, node: cst.CSTNode, callee: Opaque, arguments: Arguments) -> Value:
    """Call an unknown object: as a module if it is known to be one, or else as a method."""
    if callee.key() is callee:
        return call_module(frame, node, callee, arguments)
    if frame.entry is not None:
        repeatably(frame, _note_traced, callee, switches.has_gradients(frame))
        if not named_calls.is_known_method(callee.name):
            gaps.note_call_of(frame, node, callee)
    parent = callee.parent
    if parent is not None and callee.name != "[]" and not options_of(parent, Instance):
        return named_calls.call_method(frame, node, parent, callee.name, arguments)
    name = f"{callee.made_by}().__call__" if callee.made_by else "?.__call__"
    return named_calls.call(frame, node, name, callee, arguments)
