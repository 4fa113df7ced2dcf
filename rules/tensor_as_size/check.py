from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    Slice,
    arguments_at,
    events,
    facts,
    operator,
    options_of,
    surely,
    values,
    without_numpy,
)

rule = Rule()

_PLAIN = frozenset({values.Constant, values.Scalar})
_USE_MASK = "use a fixed size and a mask, or pass a Python int into the compiled call"
_USE_INT = "convert it with `int()` where it is computed, outside the compiled call"


def _report(given: list[values.Value], role: str, witness: str, context: Context) -> None:
    if _PLAIN.issuperset(map(type, given)):
        return
    listed = [
        part
        for value in given
        for series in options_of(value, values.Series)
        for part in (*series.items, series.rest)
    ]
    found = [*given, *listed]
    is_capturable = witness in ("size", "slice_bound")
    if is_capturable and context.flag("capture_scalar_outputs"):
        return
    if any(
        not (facts.REMEMBERED.of(tensor) and witness == "size")
        for value in found
        for tensor in surely(value, values.Tensor)
    ):
        context.report(context.node, f"a tensor is used as {role}", help=_USE_MASK, witness=witness)
    elif any(
        not facts.REMEMBERED.of(array) for value in found for array in surely(value, values.Array)
    ):
        witness = f"numpy_{witness}" if is_capturable else witness
        context.report(
            context.node,
            f"a NumPy value is used as {role}",
            help=_USE_INT,
            witness=witness,
            fix=partial(
                without_numpy, next(v for v in found if v and surely(v, values.Array)), context
            ),
        )


@rule.traced("torch.*")
def check_size(call: events.LibraryCall, context: Context) -> None:
    described = operator(call.name)
    if described is not None and described.sizes:
        _report(arguments_at(call, described.sizes), f"a size in `{call.verb}`", "size", context)


@rule.traced("builtins.range")
def check_range(call: events.LibraryCall, context: Context) -> None:
    _report(call.arguments.positional, "the bound of a `range`", "range_bound", context)


@rule.traced()
def check_index(load: events.ItemLoad, context: Context) -> None:
    _check_slices(load.indices, context)
    is_list = all(
        isinstance(owner.contents if isinstance(owner, values.Instance) else owner, values.Series)
        for owner in load.owner.options
    )
    if is_list and isinstance(load.indices[0], values.Tensor):
        context.report(
            context.node,
            "a tensor is used as an index into a Python sequence",
            help="stack the items into a tensor, and index that",
            witness="list_index",
        )
    elif not load.is_update and not is_list:
        _check_scalar_index(load.owner, load.indices, context)


def _check_scalar_index(owner: values.Value, indices: list[values.Value], context: Context) -> None:
    is_scalar = any(
        isinstance(index, values.Tensor)
        and index.is_scalar
        and not facts.REMEMBERED.of(index)
        and index.dtype != "bool"
        for index in indices
    )
    if is_scalar and isinstance(owner, values.Tensor):
        context.report(
            context.node,
            "a tensor without dimensions is used as an index, which reads its value",
            help="index with a tensor of one element, as `keepdim=True` or `[None]` gives",
            witness="scalar_index",
        )


@rule.traced()
def check_repetition(node: cst.BinaryOperation, context: Context) -> None:
    if type(node.left) in (cst.List, cst.Tuple) and type(node.operator) is cst.Multiply:
        _report([context.value(node.right)], "the length of a list", "range_bound", context)


@rule.traced()
def check_assignment(store: events.ItemStore, context: Context) -> None:
    index = store.index
    is_several = isinstance(index, values.Series) and not isinstance(index, Slice)
    indices = index.items if isinstance(index, values.Series) and is_several else [index]
    _check_slices(indices, context)
    _check_scalar_index(store.owner, indices, context)


def _check_slices(indices: list[values.Value], context: Context) -> None:
    if bounds := [bound for index in indices if isinstance(index, Slice) for bound in index.items]:
        _report(bounds, "the bound of a slice", "slice_bound", context)
