"""Sizes as Python numbers: reading them, and the calls that need their very value."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.events import SizeUse
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.sizes import (
    CONTENT,
    DISTINCT,
    SIZE,
    Size,
    size_of,
    sizes_of,
)
from dynamolint.analysis.domain.tensor_facts import INTERMEDIATE, REMEMBERED
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import INT, SHAPE, SHAPE_INT, Constant, Scalar, Series, Value
from dynamolint.analysis.models.registry import Call
from dynamolint.analysis.models.torch import shaping
from dynamolint.analysis.models.torch.tables.tensors import REDUCTIONS

_WIDE_RANGE = 8
_KEEPING_CONTENT = frozenset({"max", "min", "sum", "to", "cpu", "cuda", "long", "int"})


def read(frame: Frame, size: Size) -> Scalar:
    """Return a size as a number. A constant stays unknown: no branch is ruled out by a shape."""
    if frame.entry is None and size.loop:
        return DISTINCT.on(replace(SHAPE_INT, varies=size.loop), size.count)
    matters = size.is_notable or (size.is_static and frame.run.compiling.marks)
    return SIZE.on(SHAPE_INT, size) if matters and frame.entry else SHAPE_INT


def shape_of(frame: Frame, tensor: Value | None) -> Series:
    """Return `tensor.shape`."""
    sizes = sizes_of(tensor)
    numbers: list[Value] = [read(frame, size) for size in sizes.first]
    if all(number == SHAPE_INT for number in numbers):
        return SHAPE
    return frame.tuple_of(*numbers, rest=None if sizes.is_whole else SHAPE_INT)


def drawn(call: Call, bounds: list[Value]) -> Scalar:
    """Return a random integer, which differs from round to round if it has room to."""
    match [0, *map(constant_of, bounds)][-2:]:
        case [int(low), int(high)] if len(bounds) <= 2 and high - low >= _WIDE_RANGE:
            return replace(INT, varies=call.frame.run.innermost_loop())
    return INT


def content_of(call: Call) -> Size | None:
    """Return the varying number that an eager operator's result holds."""
    given = shaping.argument(call, 0, "data")
    if type(given) is Tensor:
        return CONTENT.of(given) if call.verb in _KEEPING_CONTENT else None
    if call.verb == "randint":
        bounds = [one for one in call.arguments.positional if type(one) is not Series]
        size = size_of(drawn(call, bounds))
        return size if size.loop else None
    if call.verb not in ("tensor", "as_tensor"):
        return None
    numbers = map(size_of, given.items if type(given) is Series else [given])
    return next((size for size in numbers if size.loop), None)


def taken(call: Call, tensor: Value | None, number: Scalar) -> Scalar:
    """Say where a number comes from that a call takes out of a tensor."""
    if type(tensor) is not Tensor:
        return number
    if call.frame.entry is None:
        content = CONTENT.of(tensor) if call.verb != "tolist" else None
        return (
            DISTINCT.on(replace(number, varies=content.loop), content.count) if content else number
        )
    # Dynamo has an example of what it made from numbers, and of an input that is one integer.
    has_example = REMEMBERED.of(tensor) or not (INTERMEDIATE.of(tensor) or call.verb == "tolist")
    size = replace(shaping.from_data(call.frame, call.node), origin="number")
    return SIZE.on(number, replace(size, call=0) if has_example else size)


def use(frame: Frame, node: cst.CSTNode, size: Size, role: str) -> None:
    """Tell the rules that traced code needs the very value of a size."""
    if size.is_notable and frame.entry is not None:
        frame.emit(node, SizeUse, size, role)


def use_bounds(call: Call) -> None:
    """A `range` is unrolled. A bound that varies as a plain number is no size."""
    for bound in call.arguments.positional:
        if type(bound) is Scalar and (size := SIZE.of(bound)):
            use(call.frame, call.node, size, "the bound of a `range`")


def use_dimensions(call: Call) -> None:
    """An operator must know which dimensions it works on."""
    keywords = call.arguments.keywords
    given = keywords.get("dim") or keywords.get("axis")
    if given is None and call.verb in REDUCTIONS:
        given = shaping.argument(call, 1)
    for one in given.options if given else ():
        for number in (*one.items, one.rest) if type(one) is Series else (one,):
            if (size := size_of(number)).is_from_data:
                use(call.frame, call.node, size, f"the dimension of `{call.verb}`")


def use_parts(call: Call) -> None:
    """An operator that cuts a tensor into a Python sequence must know how long that is."""
    verb, sizes = call.verb, sizes_of(shaping.argument(call, 0, "input"))
    role = f"the number of parts that `{verb}` gives"
    if verb in ("unbind", "tolist"):
        use(call.frame, call.node, sizes.at(shaping.dim_of(call, 1, 0)), role)
    elif verb in ("split", "chunk") and type(step := shaping.argument(call, 1)) in (
        Constant,
        Scalar,
    ):
        size = sizes.at(shaping.dim_of(call, 2, 0))
        # Other sizes are only bounded by the number of parts.
        if size.is_from_data or (verb == "split" and constant_of(step) == 1):
            use(call.frame, call.node, size, role)
        elif size_of(step).is_from_data:
            use(call.frame, call.node, size_of(step), role)
