"""The flags of the compiler's config modules, in every way that they can be set."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, options_of
from dynamolint.analysis.domain.values import (
    NONE,
    TRUE,
    UNKNOWN,
    External,
    Series,
    Switch,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Switcher
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import switches
from dynamolint.analysis.models.torch.tables.names import canonical

DYNAMO = "torch._dynamo.config."
IGNORED = f"{DYNAMO}ignore_logging_functions"
_REORDERED = f"{DYNAMO}reorderable_logging_functions"
_CONFIGS = (DYNAMO, "torch._functorch.config.", "torch._inductor.config.")


def set_flag(frame: Frame, node: cst.CSTNode, name: str, value: Value) -> None:
    """Note an assignment to a dotted name, if that is a flag of the compiler's config."""
    name = canonical(name)
    if not name.startswith(_CONFIGS) or frame.entry is not None:
        return
    if value == External(name):  # what was read from it earlier is put back
        frame.run.switches = {n: one for n, one in frame.run.switches.items() if n != name}
        frame.run.footprint.lose_track()
        return
    if name in (IGNORED, _REORDERED) and not (isinstance(value, Series) and value.rest is None):
        value = _with_members(frame, name, value)  # it may be computed from the old set
    switches.put(frame, name, Switch(value, frame.site(node)))


def members(switch: Switch | None) -> list[Value]:
    """Return what a flag that is a set of functions may hold."""
    return _members(switch.value) if switch else []


def _members(value: Value) -> list[Value]:
    if not (sets := options_of(value, Series)):
        return [UNKNOWN]
    held = (one for series in sets for one in (*series.items, series.rest) if one)
    return [option for one in held for option in one.options]


def _with_members(frame: Frame, name: str, added: Value) -> Series:
    return frame.list_of(*members(frame.run.switch(name)), *_members(added))


@models(IGNORED, "add update clear remove discard")
@models(_REORDERED, "add update clear remove discard")
def _change_set(call: Call) -> Value:
    frame, name, given = call.frame, call.name.rpartition(".")[0], call.argument(0)
    if call.verb in ("add", "update"):
        added = frame.list_of(given) if call.verb == "add" else call.machine.iterate(given)
        changed = _with_members(frame, name, added)
    else:
        old = [] if call.verb == "clear" else members(frame.run.switch(name))
        changed = frame.list_of(*(one for one in old if one != given))
    switches.put(frame, name, Switch(changed, frame.site(call.node)))
    return NONE


def _holding(call: Call, values: dict[str, Value]) -> Switcher:
    site = call.frame.site(call.node)
    held = {canonical(name): Switch(value, site) for name, value in values.items()}
    return Switcher(held, made_by=call.name, site=site)


@models("torch._dynamo.config", "patch")
@models("torch._functorch.config", "patch")
@models("torch._inductor.config", "patch")
@models("torch._dynamo", "patch_dynamo_config")
def _patch(call: Call) -> Value:
    first = call.argument(0)
    values: dict[object, Value] = dict(call.arguments.keywords.items())
    if isinstance(first, Table):
        values.update(first.entries.items())
    elif isinstance(constant_of(first), str):
        values[constant_of(first)] = call.argument(1)
    prefix = call.name.removesuffix("patch") if call.verb == "patch" else DYNAMO
    return _holding(call, {f"{prefix}{name}": value for name, value in values.items()})


@models("torch._dynamo.config", "load_config")
def _load(call: Call) -> Value:
    given = call.argument(0, "maybe_pickled_config")
    for name, value in given.entries.items() if isinstance(given, Table) else ():
        set_flag(call.frame, call.node, f"{DYNAMO}{name}", value)
    return NONE


@models("contextlib.ExitStack()", "enter_context")
def _enter_later(call: Call) -> None:
    """Where the stack closes is not followed, so these switches are never sure."""
    for manager in options_of(call.argument(0), Switcher):
        for name, switch in manager.switches.items() if manager.made_by else ():
            switches.put(call.frame, name, replace(switch, is_sure=False))


@models("unittest.mock.patch", "object")
@models("unittest.mock", "patch")
def _mock(call: Call) -> Value | None:
    first, is_object = call.argument(0, "target"), call.verb == "object"
    name = constant_of(call.argument(1, "attribute") if is_object else first)
    if is_object and isinstance(first, External):
        name = f"{first.name}.{name}"
    if not canonical(str(name)).startswith(_CONFIGS):
        return None
    return _holding(call, {str(name): call.argument(1 + is_object, "new")})


@models("torch._dynamo.compiled_autograd", "enable _enable")
def _compiled_autograd(call: Call) -> Value:
    return _holding(call, {f"{DYNAMO}compiled_autograd": TRUE})


@models("torch._dynamo", "dont_skip_tracing disable_nested_graph_breaks")
def _without_bearing(call: Call) -> Value:
    """They concern only torch's own code, and where a function resumes."""
    return call.arguments.get(0, "fn") or Switcher({})
