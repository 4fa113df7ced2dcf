"""The sizes of what operators, layers and indexing give. What is not listed loses them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest

import libcst as cst

from dynamolint.analysis.domain.events import SizeTie
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_none, join_all, truth
from dynamolint.analysis.domain.sizes import (
    ANY_SIZE,
    NO_SIZES,
    SIZES,
    Size,
    Sizes,
    size_of,
    sizes_of,
)
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import (
    COMPARISON,
    FALSE,
    Constant,
    Scalar,
    Series,
    Slice,
    Value,
)
from dynamolint.analysis.models.registry import Call
from dynamolint.analysis.models.torch.tables import shapes as table
from dynamolint.project.trees import dotted_name, walk

_ONE = Size("constant", 1)
_STATIC = Size("constant", is_static=True)


def with_sizes(frame: Frame, tensor: Tensor, sizes: Sizes) -> Tensor:
    """Give a tensor its sizes. In traced code, plain ones matter only beside a marked one."""
    is_kept = sizes.notable or (sizes.first and (frame.entry is None or frame.run.compiling.marks))
    return SIZES.on(tensor, sizes if is_kept else None)


def from_data(frame: Frame, node: cst.CSTNode) -> Size:
    """Return a size that the data decides here. In eager code it is just unknown."""
    if frame.entry is None:
        return ANY_SIZE
    return Size("selection", site=frame.site(node), call=frame.entry.began)


def as_weight(tensor: Tensor, given: Value | None) -> Tensor:
    """Give a parameter or a buffer the sizes of its data, which Dynamo never makes dynamic."""
    dims = tuple(replace(size, is_static=True) for size in sizes_of(given).first)
    return SIZES.on(tensor, sizes_of(given)._replace(first=dims) if dims else None)


def argument(call: Call, position: int, keyword: str = "") -> Value | None:
    """Return an argument by its position in the function, where a method's receiver is first."""
    if call.receiver is None:
        return call.arguments.get(position, keyword)
    return call.arguments.get(position - 1, keyword) if position else call.receiver


def dim_of(call: Call, position: int, default: int | None = None) -> int | None:
    """Return the argument `dim`, or None if it is not known."""
    given = argument(call, position, "dim") or call.arguments.keywords.get("axis")
    dim = default if given is None and not call.arguments.more_keywords else constant_of(given)
    return dim if type(dim) is int else None


def tie(frame: Frame, node: cst.CSTNode, first: Size, second: Size) -> None:
    """Tell the rules that traced code needs a marked size to equal another."""
    for size, other in ((first, second), (second, first)):
        if size.origin == "marked":
            frame.emit(node, SizeTie, size, other)


def broadcast(frame: Frame, node: cst.CSTNode, operands: Sequence[Value]) -> Sizes:
    """Return the sizes of an elementwise operation."""
    shapes = [sizes_of(one) for one in operands if not _is_number(one)]
    if all(shape is NO_SIZES for shape in shapes):
        return NO_SIZES
    if len(shapes) == 1:
        return shapes[0]
    if not all(shape.is_whole for shape in shapes):
        if all(shape.at(0).is_from_data for shape in shapes):
            return Sizes(shapes[0].first[:1])
        return Sizes(elsewhere=next((size for one in shapes for size in one.notable), ANY_SIZE))
    dims = []
    for column in zip_longest(*(shape.first[::-1] for shape in shapes), fillvalue=_ONE):
        wide = [size for size in column if size.value != 1] or [_ONE]
        sure = [size for size in wide if size.value or size.is_notable] or [ANY_SIZE]
        for other in sure[1:]:
            tie(frame, node, sure[0], other)
        # A size from the data that meets a known one is taken to equal it from here on.
        dims.append(min(sure, key=lambda size: size.is_from_data))
    return Sizes(tuple(dims[::-1]), is_whole=True)


def _is_number(value: Value) -> bool:
    return value.is_scalar if type(value) is Tensor else type(value) in (Constant, Scalar)


def product(frame: Frame, node: cst.CSTNode, left: Value | None, right: Value | None) -> Sizes:
    """Return the sizes of a matrix product."""
    first, second = sizes_of(left), sizes_of(right)
    if not first.is_whole or not second.is_whole or min(len(first.first), len(second.first)) < 2:
        return NO_SIZES
    tie(frame, node, first.at(-1), second.at(-2))
    return first.with_size(-1, second.at(-1)) if len(first.first) >= len(second.first) else NO_SIZES


def of_item(frame: Frame, node: cst.CSTNode, tensor: Tensor, index: Value) -> Sizes:
    """Return the sizes of `tensor[index]`."""
    is_several = type(index) is Series and index.kind == "tuple"
    if type(index) is Series and is_several and index.rest is not None:
        return sizes_of(index.rest) if not index.items else NO_SIZES
    parts = index.items if type(index) is Series and is_several else [index]
    sizes, dims, dim = sizes_of(tensor), [], 0
    for position, part in enumerate(parts):
        if type(part) is Slice:
            dims.append(_sliced(sizes.at(dim), part))
        elif is_none(part):
            dims.append(_ONE)
            continue
        elif part == COMPARISON or (type(part) is Tensor and not part.is_scalar):
            if any(type(later) is not Slice for later in parts[position + 1 :]):
                return NO_SIZES
            is_mask = type(part) is not Tensor or part.dtype == "bool"
            return Sizes((*dims, *([from_data(frame, node)] if is_mask else sizes_of(part).first)))
        elif not _is_number(part) or constant_of(part) is ...:
            return Sizes(tuple(dims))
        dim += 1
    return Sizes((*dims, *sizes.first[dim:]), sizes.is_whole)


def _sliced(size: Size, bounds: Slice) -> Size:
    lower, upper, step = bounds.items
    if not is_none(step) or not (is_none(lower) or constant_of(lower) == 0):
        return ANY_SIZE
    if is_none(upper):
        return size
    bound = size_of(upper)
    if bound.is_from_data:
        return replace(bound, is_derived=True)
    return bound if bound.loop else ANY_SIZE


def of_layer(call: Call, name: str) -> Sizes:
    """Return the sizes of what one of torch's layers gives."""
    sizes = sizes_of(call.arguments.get(0, "input"))
    _tie_loss(call, name, sizes, sizes_of(call.arguments.get(1, "target")))
    if sizes is NO_SIZES:
        return sizes
    tie(call.frame, call.node, sizes.at(table.WEIGHTED_DIMS.get(name)), _STATIC)
    if name == "Embedding":
        return Sizes((*sizes.first, ANY_SIZE), sizes.is_whole, sizes.elsewhere)
    if name == "Linear":
        return _projected(sizes)
    return sizes if name in table.LAYERS_ALIKE else NO_SIZES


def _projected(sizes: Sizes) -> Sizes:
    """Rows that the data picked are no vector of features, whose length a weight would fix."""
    if sizes.is_whole:
        return sizes.with_size(-1, ANY_SIZE)
    return Sizes(sizes.first[: None if sizes.at(0).is_from_data else -1])


def _tie_loss(call: Call, name: str, scores: Sizes, targets: Sizes) -> None:
    is_paired = name in table.PAIRED_LOSSES and len(scores.first) == len(targets.first)
    if name in table.ROW_LOSSES or (is_paired and scores.is_whole and targets.is_whole):
        for dim in range(len(scores.first) if is_paired else 1):
            tie(call.frame, call.node, scores.at(dim), targets.at(dim))


def of_result(call: Call) -> Sizes:
    """Return the sizes of an operator's result, or of each if it gives several."""
    verb = call.verb.removesuffix("_")
    if verb in table.ALIKE:
        return sizes_of(argument(call, 0, "input"))
    shape = _SHAPES.get(verb)
    return shape(call) if shape else NO_SIZES


def _listed(call: Call, given: Sequence[Value], *, is_whole: bool) -> Sizes:
    if len(given) == 1 and type(given[0]) is Series:
        is_whole, given = given[0].rest is None, given[0].items
    elif len(given) == 1 and not _is_number(given[0]):
        return NO_SIZES
    dims = [size_of(one) if constant_of(one) != -1 else ANY_SIZE for one in given]
    if call.frame.entry is not None:
        dims = [
            replace(size, is_static=True) if size.origin == "constant" else size for size in dims
        ]
    return Sizes(tuple(dims), is_whole and bool(given))


def _from_sizes(call: Call) -> Sizes:
    arguments, named = call.arguments, call.arguments.keywords.get("size")
    given = [named] if named else arguments.positional[call.name == "torch.reshape" :]
    sizes = _listed(call, given, is_whole=arguments.more_positional is None)
    if call.verb not in ("view", "reshape"):
        return sizes
    old = sizes_of(argument(call, 0, "input"))
    if sizes.is_whole and all(size.origin == "constant" for size in sizes.first):
        for size in old.notable:
            tie(call.frame, call.node, size, _STATIC)
    if sizes == Sizes((ANY_SIZE,), is_whole=True) and constant_of(given[0]) == -1:
        return _flattened(old)
    return sizes


def _flattened(sizes: Sizes) -> Sizes:
    if not sizes.notable:
        return NO_SIZES
    return Sizes((elements(sizes),), is_whole=True)


def elements(sizes: Sizes) -> Size:
    """Return the number of elements, which is zero when a size from the data is."""
    size = next(iter(sizes.notable), ANY_SIZE)
    return size if size.is_from_data else replace(size, value=None, is_derived=size.is_notable)


def _from_a_series(call: Call) -> Sizes:
    positional = call.arguments.positional
    given = call.arguments.keywords.get("size")
    if given is None and positional:
        given = positional[table.FROM_A_SERIES[call.verb.removesuffix("_")]]
    return _listed(call, [given], is_whole=True) if type(given) is Series else NO_SIZES


def _growing(call: Call) -> Sizes:
    given = call.arguments.positional
    if call.verb in ("arange", "randperm"):
        is_plain = len(given) == 1 or (len(given) == 2 and constant_of(given[0]) == 0)
        return Sizes((size_of(given[-1]) if is_plain else ANY_SIZE,), is_whole=True)
    repeats = argument(call, 1, "repeats")
    if call.verb == "repeat_interleave" and type(repeats) is Tensor and not repeats.is_scalar:
        is_given = "output_size" in call.arguments.keywords
        size = ANY_SIZE if is_given else from_data(call.frame, call.node)
        return NO_SIZES.with_size(dim_of(call, 2, 0), size)
    counts = map(size_of, given[-1:] if call.verb in ("narrow", "linspace") else given)
    return Sizes(elsewhere=next((size for size in counts if size.loop), ANY_SIZE))


def _selected(call: Call) -> Sizes:
    verb, keywords = call.verb, call.arguments.keywords
    size = from_data(call.frame, call.node)
    if verb in ("nonzero", "argwhere") and truth(keywords.get("as_tuple", FALSE)) is False:
        return Sizes((size, ANY_SIZE), is_whole=True)
    is_plain = len(call.operands) == 1 or verb in ("nonzero", "masked_select")
    return Sizes((size,), is_whole=True) if is_plain else NO_SIZES


def _elementwise(call: Call) -> Sizes:
    if call.verb == "where" and len(call.operands) == 1:
        return _selected(call)
    return broadcast(call.frame, call.node, call.operands)


def _reduced(call: Call) -> Sizes:
    sizes, dim = sizes_of(argument(call, 0, "input")), dim_of(call, 1)
    keeps = truth(argument(call, 2, "keepdim") or FALSE)
    if dim is None or keeps is None:
        return NO_SIZES
    if keeps:
        return sizes.with_size(dim, _ONE)
    return _without(sizes, dim)


def _without(sizes: Sizes, dim: int) -> Sizes:
    if dim < 0 and not sizes.is_whole:
        return NO_SIZES
    dim += len(sizes.first) * (dim < 0)
    return Sizes((*sizes.first[:dim], *sizes.first[dim + 1 :]), sizes.is_whole)


def _inserted(sizes: Sizes, dim: int | None, size: Size) -> Sizes:
    if dim == -1 and not sizes.is_whole:
        return sizes
    if dim is None or (dim < 0 and not sizes.is_whole):
        return NO_SIZES
    dim += (len(sizes.first) + 1) * (dim < 0)
    return sizes._replace(first=(*sizes.first[:dim], size, *sizes.first[dim:]))


def _squeezed(call: Call) -> Sizes:
    sizes, dim = sizes_of(argument(call, 0, "input")), dim_of(call, 1)
    # What `nonzero` gives is squeezed to a vector of indices.
    if sizes.is_whole and len(sizes.first) == 2 and sizes.at(0).is_from_data and dim != 0:
        return Sizes(sizes.first[:1])
    return _without(sizes, dim) if dim is not None and sizes.at(dim).value == 1 else NO_SIZES


def permuted(sizes: Sizes, order: Sequence[object]) -> Sizes:
    """Return the sizes in another order."""
    dims = tuple(sizes.at(dim if type(dim) is int else None) for dim in order)
    return Sizes(dims, sizes.is_whole and len(dims) == len(sizes.first), sizes.elsewhere)


def _reordered(call: Call) -> Sizes:
    sizes, given = sizes_of(argument(call, 0, "input")), call.operands[1:]
    if call.verb == "t":
        return permuted(sizes, range(len(sizes.first))[::-1]) if sizes.is_whole else NO_SIZES
    if call.verb == "permute":
        order = given[0].items if given and type(given[0]) is Series else given
        return permuted(sizes, list(map(constant_of, order)))
    match list(map(constant_of, given)):
        case [int(one), int(other)] if sizes.is_whole or min(one, other) >= 0:
            return sizes.with_size(one, sizes.at(other)).with_size(other, sizes.at(one))
    return NO_SIZES


def _joined(call: Call) -> Sizes:
    given = call.arguments.get(0, "tensors")
    if type(given) is not Series:
        return NO_SIZES
    parts = [sizes_of(part) for part in (*given.items, given.rest) if part]
    dim, is_stack = dim_of(call, 1, 0), call.verb == "stack"
    if dim is None or not parts:
        return NO_SIZES
    for other in parts[1:] if parts[0].is_whole else ():
        for shared in range(len(parts[0].first)):
            if is_stack or dim not in (shared, shared - len(parts[0].first)):
                tie(call.frame, call.node, parts[0].at(shared), other.at(shared))
    if is_stack:
        return _inserted(parts[0], dim, ANY_SIZE)
    return parts[0].with_size(dim, _grown(call))


def _grown(call: Call) -> Size:
    """A variable to which each round of an eager loop appends is longer every time."""
    loop = call.frame.run.innermost_loop() if call.frame.entry is None else None
    if loop is None or loop.round_began != call.frame.run.timeline.branch_began:
        return ANY_SIZE
    assignments = [one for one in walk(loop.site.node) if type(one) is cst.Assign]
    for statement in assignments:
        if statement.value is call.node and isinstance(call.node, cst.Call):
            name = dotted_name(statement.targets[0].target)
            parts = getattr(call.node.args[0].value, "elements", ())
            stores = [one for one in assignments if dotted_name(one.targets[0].target) == name]
            if name and len(stores) == 1 and any(dotted_name(p.value) == name for p in parts):
                call.frame.run.footprint.lose_track(loop.began)
                return Size("varying", loop=loop)
    return ANY_SIZE


def _padded(call: Call) -> Sizes:
    given = call.arguments.get(0, "sequences")
    rows = join_all([*given.items, given.rest]) if type(given) is Series else None
    longest = sizes_of(rows).at(0)
    is_batch_first = truth(call.arguments.get(1, "batch_first") or FALSE)
    if not longest.loop or not longest.loop.is_running or is_batch_first is None:
        return NO_SIZES
    return NO_SIZES.with_size(int(is_batch_first), replace(longest, count=None))


def _loss(call: Call) -> Sizes:
    scores, targets = argument(call, 0, "input"), argument(call, 1, "target")
    _tie_loss(call, call.verb, sizes_of(scores), sizes_of(targets))
    return NO_SIZES


def _linear(call: Call) -> Sizes:
    sizes = sizes_of(argument(call, 0, "input"))
    tie(call.frame, call.node, sizes.at(-1), sizes_of(argument(call, 1, "weight")).at(-1))
    return _projected(sizes)


def _index_selected(call: Call) -> Sizes:
    picked = sizes_of(argument(call, 2, "index")).at(0)
    return sizes_of(argument(call, 0, "input")).with_size(dim_of(call, 1), picked)


_SHAPES: dict[str, Callable[[Call], Sizes]] = {
    **dict.fromkeys(table.BROADCASTING, _elementwise),
    **dict.fromkeys(table.REDUCING, _reduced),
    **dict.fromkeys(table.FROM_SIZES, _from_sizes),
    **dict.fromkeys(table.FROM_A_SERIES, _from_a_series),
    **dict.fromkeys((*table.GROWING, "randperm"), _growing),
    **dict.fromkeys((*table.SELECTING, "nonzero", "argwhere"), _selected),
    **dict.fromkeys(table.ROW_LOSSES | table.PAIRED_LOSSES, _loss),
    **dict.fromkeys(("t", "permute", "transpose"), _reordered),
    **dict.fromkeys(("cat", "concat", "stack"), _joined),
    **dict.fromkeys(
        ("matmul", "mm", "bmm"), lambda c: product(c.frame, c.node, argument(c, 0), argument(c, 1))
    ),
    "flatten": lambda c: _flattened(sizes_of(c.operands[0])) if len(c.operands) == 1 else NO_SIZES,
    "index_select": _index_selected,
    "linear": _linear,
    "pad_sequence": _padded,
    "squeeze": _squeezed,
    "unsqueeze": lambda c: _inserted(sizes_of(argument(c, 0)), dim_of(c, 1), _ONE),
}
