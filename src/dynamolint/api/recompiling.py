"""What the rules about recompilation share."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.joins import constant_of, is_none, truth
from dynamolint.analysis.domain.kinds import defining_class, underlying
from dynamolint.analysis.domain.sizes import Size
from dynamolint.analysis.domain.values import NONE, Function, Instance, force
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.interpreter.loops import MANY_ROUNDS
from dynamolint.api.context import Context
from dynamolint.project.trees import walk

_DEFAULT_LIMIT = 8


def is_turned_off(flag: str, context: Context) -> bool:
    """Whether the program may have set a flag of `torch._dynamo.config` to false."""
    switch = context.switch(f"torch._dynamo.config.{flag}")
    return switch is not None and truth(switch.value) is False


def why_static(wrapper: Compiled | None, context: Context) -> str | None:
    """Return the setting that keeps Dynamo from making a size dynamic when it changes."""
    dynamic = wrapper.keywords.get("dynamic", NONE) if wrapper else NONE
    if constant_of(dynamic) is False:
        return "dynamic=False"
    is_off = is_none(dynamic) and context.setting("automatic_dynamic_shapes") is False
    is_static = is_off and not is_turned_off("assume_static_by_default", context)
    return "automatic_dynamic_shapes=False" if is_static else None


def changes_often(size: Size) -> bool:
    """Whether a size differs between enough compiled calls to matter."""
    return bool(size.loop and size.loop.is_running and (size.count or MANY_ROUNDS) >= MANY_ROUNDS)


def sure_count(size: Size) -> int:
    """Return how many values of a varying size are sure to reach the compiled call."""
    if not size.count or not size.loop or not size.loop.calls_each_round:
        return 0
    jumps = (cst.Break, cst.Continue, cst.Return)
    return 0 if any(isinstance(one, jumps) for one in walk(size.loop.site.node)) else size.count


def exceeds_limit(count: int, wrapper: Compiled | None, context: Context) -> bool:
    """Whether so many compilations of one function are surely more than Dynamo allows."""
    if count <= 1 or wrapper is None:
        return False
    limit: object = _DEFAULT_LIMIT
    if not is_none(own := wrapper.keywords.get("recompile_limit", NONE)):
        limit = constant_of(own)
    elif context.switch("torch._dynamo.config.recompile_limit"):
        limit = context.setting("recompile_limit")
    return type(limit) is int and count > limit


def compiled_function(wrapper: Compiled) -> Function | None:
    """Return the function in whose code Dynamo keeps a wrapper's compilations."""
    target = underlying(wrapper)
    if isinstance(target, Instance) and (owner := defining_class(target.cls, "forward")):
        target = underlying(force(owner.attributes["forward"]))
    return target if isinstance(target, Function) else None
