"""Calling an `nn.Module`: its hooks, its `forward`, and what `module.compile()` did to it."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis import gaps, library, policy
from dynamolint.analysis.events import HookCall, ModuleCall
from dynamolint.analysis.interpreter import attributes, calls, tracing
from dynamolint.analysis.joins import join_all, options_of
from dynamolint.analysis.library import switches
from dynamolint.analysis.state import Frame, Region
from dynamolint.analysis.values import (
    TENSOR,
    UNKNOWN,
    Arguments,
    Compiled,
    Function,
    Hook,
    Instance,
    Object,
    Opaque,
    Value,
)


def call_module(frame: Frame, node: cst.CSTNode, module: Object, arguments: Arguments) -> Value:
    """A module can reach itself without a function in between, as its own hook or stage."""
    active, key = frame.run.active, (module, frame.entry is None)
    if active[key] > policy.MODULE_RECURSION:
        return UNKNOWN
    active[key] += 1
    try:
        return _call_with_hooks(frame, node, module, arguments)
    finally:
        active[key] -= 1


def _call_with_hooks(
    frame: Frame, node: cst.CSTNode, module: Object, arguments: Arguments
) -> Value:
    if frame.entry is None:
        if module.compiled is not None:
            return tracing.call_compiled(frame, node, module.compiled, arguments)
        return _forward(frame, node, module, arguments)
    frame.emit(node, ModuleCall, module, arguments)
    frame.run.oldest_called = min(frame.run.oldest_called, module.born)
    wrapper = frame.entry.wrapper
    # The hooks of the compiled module itself run before tracing begins, so a late one is seen.
    if not (wrapper and wrapper.target is module and type(module) is Instance):
        module.traced_modes |= {switches.has_gradients(frame)}
    hooks = [hook for hook in module.hooks if not hook.is_removed]
    inputs = frame.tuple_of(*arguments.positional, rest=arguments.more_positional)
    for hook in hooks:
        if hook.kind == "pre":
            run_hook(frame, node, hook, [module, inputs])
    result = _forward(frame, node, module, arguments)
    for hook in hooks:
        if hook.kind != "pre":
            run_hook(frame, node, hook, [module, inputs, TENSOR if result is UNKNOWN else result])
    return result


def run_hook(frame: Frame, node: cst.CSTNode, hook: Hook, given: list[Value]) -> None:
    hook.was_traced = True
    is_late = hook.made_in.entry is not None or switches.has_gradients(frame) in hook.missed_modes
    frame.emit(node, HookCall, hook, is_late)
    if hook.kind != "backward" and not is_late:
        run = frame.run
        given = [*given[:2], UNKNOWN, *given[2:]] if hook.takes_keywords else given
        regions = (*run.mode.regions, Region("hook", run.tick(), hook))
        with run.in_mode(run.mode._replace(regions=regions)), run.perhaps():
            calls.call(frame, node, hook.function, Arguments(given))


def _forward(frame: Frame, node: cst.CSTNode, module: Object, arguments: Arguments) -> Value:
    if isinstance(module, Instance):
        return calls.call(frame, node, attributes.get(frame, node, module, "forward"), arguments)
    assert isinstance(module, Opaque)
    replaced = module.attributes.get("forward", UNKNOWN)
    known = [one for one in replaced.options if not isinstance(one, Opaque) and one is not UNKNOWN]
    key = ("opaque forward", module)
    if frame.run.active[key]:
        return UNKNOWN
    frame.run.active[key] += 1
    try:
        if isinstance(module.wraps, Function):  # the library decides what that is given
            return calls.call(frame, node, module.wraps, Arguments.unseen())
        if known or module.wraps is not None:
            return calls.call(frame, node, join_all(known or [module.wraps]), arguments)
        gaps.note_call_of(frame, node, module)
        if module.is_written:
            _call_parts(frame, node, module)
    finally:
        frame.run.active[key] -= 1
    calls.escape(frame, arguments.values())
    return UNKNOWN


def _call_parts(frame: Frame, node: cst.CSTNode, module: Opaque) -> None:
    """A module without source is taken to call the parts of it that were compiled or hooked."""
    run = frame.run
    if frame.entry is not None:
        key = (module, run.mode.key(), frame.entry.changes, len(run.hooks), len(run.wrappers))
        if key in run.memo:
            return
        run.memo[key] = UNKNOWN
    for name, part in list(module.attributes.items()):
        for option in part.options:
            is_own = isinstance(option, Opaque) and option.parent is module
            is_marked = isinstance(option, Opaque) and option.key() is option
            if (is_own and is_marked) or (isinstance(option, Compiled) and name != "forward"):
                calls.call(frame, node, option, Arguments.unseen())


def call_opaque(frame: Frame, node: cst.CSTNode, callee: Opaque, arguments: Arguments) -> Value:
    if callee.key() is callee:
        return call_module(frame, node, callee, arguments)
    if frame.entry is not None:
        callee.traced_modes |= {switches.has_gradients(frame)}
        if not library.is_known_method(callee.name):
            gaps.note_call_of(frame, node, callee)
    parent = callee.parent
    if parent is not None and callee.name != "[]" and not options_of(parent, Instance):
        return library.call_method(frame, node, parent, callee.name, arguments)
    name = f"{callee.made_by}().__call__" if callee.made_by else "?.__call__"
    return library.call(frame, node, name, callee, arguments)
