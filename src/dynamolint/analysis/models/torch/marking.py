"""`mark_dynamic` and its kin, and what Dynamo makes of the sizes of a compiled call's inputs."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_none, is_unknown, truth
from dynamolint.analysis.domain.sizes import ANY_SIZE, NO_SIZES, SIZES, Size, sizes_of
from dynamolint.analysis.domain.tensor_facts import PARAMETER
from dynamolint.analysis.domain.tensors import TENSOR, Tensor
from dynamolint.analysis.domain.values import NONE, Arguments, Series, Value
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.models.registry import Call, models

_MAKING_DYNAMIC = [
    f"torch._dynamo.config.{name}"
    for name in ("assume_static_by_default", "dynamic_sources", "unbacked_sources")
]


@models("torch._dynamo", "mark_dynamic maybe_mark_dynamic mark_unbacked")
def _mark(call: Call) -> Value:
    frame = call.frame
    if frame.entry is not None:
        return NONE
    frame.run.footprint.lose_track()
    tensor, index = _own_tensor(call), call.argument(1, "index")
    is_strict = call.verb == "mark_dynamic" and _is_surely_reached(frame)
    marks = frame.run.compiling.marks.setdefault(id(tensor), (tensor, {}))[1]
    for dim in map(constant_of, index.items if type(index) is Series else [index]):
        site = frame.site(call.node) if is_strict else None
        marks[dim if type(dim) is int else None] = site
    return NONE


def _own_tensor(call: Call) -> Value:
    """Marks go by identity, which only a tensor with sizes has, so a variable is given one."""
    given, variables = call.argument(0, "t"), call.frame.scope.variables
    written = call.node.args[0].value if type(call.node) is cst.Call and call.node.args else None
    if type(written) is not cst.Name or variables.get(written.value) is not given:
        return given
    if is_unknown(given) or (type(given) is Tensor and SIZES.of(given) is None):
        variables[written.value] = SIZES.on(given if type(given) is Tensor else TENSOR, NO_SIZES)
    return variables[written.value]


def _is_surely_reached(frame: Frame) -> bool:
    is_sure = not any(block.doubt for block in frame.blocks)
    return is_sure and (frame.caller is None or _is_surely_reached(frame.caller))


def as_seen(frame: Frame, wrapper: Compiled, arguments: Arguments, began: int) -> Arguments:
    """Return the arguments of a compiled call, with each size marked or static if it is."""
    marks = frame.run.compiling.marks
    if not marks:
        return arguments
    dynamic = wrapper.keywords.get("dynamic", NONE)
    # From the second call on, a size that has changed is dynamic.
    is_static = truth(dynamic) is False and (not is_none(dynamic) or wrapper.first_switches is None)
    is_static &= not any(map(frame.run.switch, _MAKING_DYNAMIC))

    def seen(value: Value) -> Value:
        if type(value) is not Tensor or SIZES.of(value) is None or PARAMETER.of(value):
            return value
        sizes, own = sizes_of(value), marks.get(id(value), (value, {}))[1]
        if None in own:
            return SIZES.on(value, None)
        dims = tuple(replace(size, is_static=is_static) for size in sizes.first)
        sizes = sizes._replace(first=dims)
        for dim, site in own.items():
            old = sizes.at(dim)
            # A size of one is static whatever the mark says, and a negative index marks nothing.
            is_marked = site is not None and old.value not in (0, 1) and (dim or 0) >= 0
            size = Size("marked", old.value, site, began) if is_marked else ANY_SIZE
            sizes = sizes.with_size(dim, size)
        return SIZES.on(value, sizes)

    keywords = {name: seen(value) for name, value in arguments.keywords.items()}
    return replace(arguments, positional=list(map(seen, arguments.positional)), keywords=keywords)


def as_input(frame: Frame, tensor: Tensor) -> Tensor:
    """Drop sizes that cannot matter, so that calls which differ only in those are alike."""
    sizes = sizes_of(tensor)
    matters = any(size.loop and size.loop.is_running for size in sizes.notable)
    return tensor if matters or frame.run.compiling.marks else SIZES.on(tensor, None)
