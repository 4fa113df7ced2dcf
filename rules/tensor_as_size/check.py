from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    Slice,
    arguments_at,
    events,
    facts,
    layer_settings,
    operator,
    options_of,
    stock_layers,
    surely,
    values,
    without_numpy,
)

from .fixes import gather_one
from .help import for_numpy, for_scalar, for_sequence, for_tensor

rule = Rule()

_PLAIN = frozenset({values.Constant, values.Scalar})


def _is_numpy_data(value: values.Value, witness: str) -> bool:
    """It may share its place with constants, and with the sizes of a shape.

    Beside any other number, it tends to be a value that the program has since converted.

    What traced code made from Python's numbers serves as a size, and as nothing else.
    """
    others = (one for one in value.options if type(one) not in (values.Constant, values.Array))
    if not all(type(one) is values.Scalar and one.origin == "shape" for one in others):
        return False
    arrays = options_of(value, values.Array)
    return any(witness != "size" or not facts.REMEMBERED.of(array) for array in arrays)


def _is_numpy_number(value: values.Value) -> bool:
    arrays = surely(value, values.Array)
    forms = [facts.ARRAY_FORM.of(array) for array in arrays if not array.is_boolean]
    return bool(forms) and all(form and form.dimensions == 0 for form in forms)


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
    if tensors := [
        value
        for value in found
        for tensor in surely(value, values.Tensor)
        if not (facts.REMEMBERED.of(tensor) and witness == "size")
    ]:
        help = for_tensor(tensors[0], witness, context)
        context.report(context.node, f"a tensor is used as {role}", help=help, witness=witness)
    elif unknown := [value for value in found if value and _is_numpy_data(value, witness)]:
        witness = f"numpy_{witness}" if is_capturable else witness
        context.report(
            context.node,
            f"a NumPy value is used as {role}",
            help=for_numpy(unknown[0], context),
            witness=witness,
            fix=partial(without_numpy, unknown[0], context),
        )


@rule.traced("torch.*")
def check_size(call: events.LibraryCall, context: Context) -> None:
    described = operator(call.name)
    if described is not None and described.sizes:
        _report(arguments_at(call, described.sizes), f"a size in `{call.verb}`", "size", context)


@rule.traced(*(f"numpy.{verb}" for verb in ("zeros", "ones", "empty", "full", "arange")))
def check_array_size(call: events.LibraryCall, context: Context) -> None:
    forms = map(facts.ARRAY_FORM.of, surely(call.argument(0), values.Array))
    if any(form and not form.is_kept for form in forms):
        _report([call.argument(0)], f"a size in `{call.verb}`", "size", context)


@rule.traced()
def check_layer(call: events.ModuleCall, context: Context) -> None:
    for layer in stock_layers(call.module):
        for name in layer_settings(layer):
            if name != "p" and (given := context.attribute(call.module, name)):
                _report([given], f"`{name}` of `{layer.removeprefix('torch.')}`", "size", context)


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
            help=for_sequence(load.indices[0], context),
            witness="list_index",
        )
    elif is_list and surely(load.indices[0], values.Array):
        message = "a NumPy value is used as an index into a Python sequence"
        context.report(
            context.node,
            message,
            help=for_numpy(load.indices[0], context),
            witness="numpy_list_index",
        )
    elif not load.is_update and not is_list:
        _check_scalar_index(load.owner, load.indices, context)


def _check_scalar_index(owner: values.Value, indices: list[values.Value], context: Context) -> None:
    scalars = [
        index
        for index in indices
        if isinstance(index, values.Tensor)
        and index.is_scalar
        and not facts.REMEMBERED.of(index)
        and index.dtype != "bool"
    ]
    if scalars and isinstance(owner, values.Tensor):
        context.report(
            context.node,
            "a tensor without dimensions is used as an index, which reads its value",
            help=for_scalar(scalars[0], context),
            witness="scalar_index",
            fix=partial(gather_one, context),
        )
    elif (
        isinstance(owner, values.Tensor)
        and not context.flag("capture_scalar_outputs")
        and any(_is_numpy_number(index) and _is_numpy_data(index, "size") for index in indices)
    ):
        message = "a NumPy number is used as an index, which reads its value"
        help = for_numpy(next(filter(_is_numpy_number, indices)), context)
        context.report(context.node, message, help=help, witness="numpy_index")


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
