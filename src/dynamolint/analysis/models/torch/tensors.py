"""Tensors and NumPy arrays: their attributes, and what operators return."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.analysis.domain.facts import NO_FACTS, computed_from
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import (
    constant_of,
    is_unknown,
    join_all,
    options_of,
    truth,
    widened,
)
from dynamolint.analysis.domain.kinds import defines
from dynamolint.analysis.domain.run import Attachment
from dynamolint.analysis.domain.sizes import CONTENT, SIZES, sizes_of
from dynamolint.analysis.domain.tensor_facts import (
    BUFFER,
    DEVICE,
    HISTORY,
    INTERMEDIATE,
    LAYOUT,
    PARAMETER,
    PRODUCT_AT,
    REMEMBERED,
    WITHOUT_GRADIENT,
    are_without_gradient,
    tensors_in,
)
from dynamolint.analysis.domain.tensors import TENSOR, Array, Dtype, Tensor
from dynamolint.analysis.domain.values import (
    BOOL,
    COMPARISON,
    COUNTER,
    FALSE,
    FLOAT,
    INT,
    NONE,
    SHAPE,
    SHAPE_INT,
    STR,
    TRUE,
    UNKNOWN,
    Constant,
    External,
    Method,
    Opaque,
    Scalar,
    Series,
    Value,
)
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import arrays, shaping, size_uses
from dynamolint.analysis.models.torch.devices import device_of_result, named_device
from dynamolint.analysis.models.torch.layouts import layout_attribute, layout_of
from dynamolint.analysis.models.torch.tables import tensors as table
from dynamolint.project.probes import probed_rows

_FIXED_RESULTS: dict[str, Value] = {
    "bool": BOOL,
    "float": FLOAT,
    "int": SHAPE_INT,
    "none": NONE,
    "size": SHAPE,
}
_DTYPES: dict[str, Dtype] = {
    **dict.fromkeys(("torch.bool", "builtins.bool"), "bool"),
    **dict.fromkeys(("torch.long", "torch.int", "torch.int32", "torch.int64"), "int"),
    **dict.fromkeys(("torch.float", "torch.float32", "torch.float16", "torch.bfloat16"), "float"),
}
_VIEWS = frozenset({"view", "squeeze", "unsqueeze", "permute", "transpose", "t", "detach"})
_WITHOUT_HISTORY = frozenset({"detach", "zeros_like", "ones_like", "randn_like", "rand_like"})
_CONVERSIONS = frozenset({"to", "cuda", "type_as"})


_MADE = INTERMEDIATE.on(TENSOR, True).facts


def new_tensor(frame: Frame, dtype: Dtype = None) -> Tensor:
    """Return a tensor of which only the dtype is known, and whether traced code made it."""
    return Tensor(dtype, NO_FACTS if frame.entry is None else _MADE)


def computed(frame: Frame, operands: Sequence[Value], dtype: Dtype = None) -> Tensor:
    """Return the result of an operator, with the facts that follow from its operands."""
    return Tensor(dtype, computed_from(operands) if frame.entry is None else _MADE)


def view_of(frame: Frame, tensor: Tensor) -> Tensor:
    """Return a part of a tensor that shares its memory."""
    if tensor.facts is _MADE and frame.entry is not None:
        return Tensor(tensor.dtype, _MADE)
    view = Tensor(tensor.dtype, tensor.facts.kept_by("view"))
    return view if frame.entry is None else INTERMEDIATE.on(WITHOUT_GRADIENT.on(view, None), True)


def attribute(frame: Frame, tensor: Tensor, name: str) -> Value:
    """Read an attribute of a tensor, which may be one that the program attached to some."""
    if name in table.TENSOR_VALUED_ATTRIBUTES:
        return HISTORY.on(tensor, None) if name in ("data", "grad") else SIZES.on(tensor, None)
    if name in ("shape", "ndim"):
        return size_uses.shape_of(frame, tensor) if name == "shape" else SHAPE_INT
    if name in table.TENSOR_METHODS or table.operator(f"torch.Tensor.{name}"):
        return Method(tensor, name)
    if name == "dtype":
        return frame.unknown(name=name)
    if described := layout_attribute(tensor, name):
        return described
    probed = probed_rows().get(f"torch.Tensor.{name}")
    if name.startswith("register_") or (probed and probed.topic != "attribute"):
        return Method(tensor, name)
    if name.startswith("is_") or name == "requires_grad":
        return BOOL
    frame.run.consult((Attachment, name))
    return join_all(attached.value for attached in frame.run.compiling.attachments.get(name, ()))


def attach(frame: Frame, node: cst.CSTNode, tensor: Tensor, name: str, value: Value) -> None:
    """Note that an attribute of the program's own is set on a tensor."""
    if name not in table.TENSOR_ATTRIBUTES:
        known = frame.run.compiling.attachments.setdefault(name, [])
        if all(earlier.site.node is not node for earlier in known):
            known.append(Attachment(value, tensor, frame.site(node), frame.entry is not None))
            frame.run.revise((Attachment, name))


def operate(call: Call) -> Value | None:
    """Return the result of one of torch's or NumPy's operators, or None if this is none."""
    if call.name.startswith("numpy."):
        return _numpy_result(call)
    returns = table.returns_of(call.name)
    if returns is None:
        return None
    if call.verb in ("numel", "nelement"):
        return size_uses.read(call.frame, shaping.elements(sizes_of(shaping.argument(call, 0))))
    if returns in _FIXED_RESULTS:
        return _FIXED_RESULTS[returns]
    if returns == "other":
        return UNKNOWN
    result = shaping.with_sizes(call.frame, _result_tensor(call), shaping.of_result(call))
    size_uses.use_dimensions(call)
    if returns == "tensors":
        size_uses.use_parts(call)
    if returns == "tensors" or (returns == "mixed" and _gives_several(call)):
        return call.frame.tuple_of(rest=result)
    return result


def _gives_several(call: Call) -> bool:
    options = call.arguments.positional[call.receiver is None :]
    keywords = call.arguments.keywords
    if call.verb == "where":
        return not options and not keywords
    if call.verb in ("nonzero", "unique", "unique_consecutive"):
        asked = (keywords[name] for name in keywords if name.startswith(("as_tuple", "return_")))
        return any(truth(flag) is not False for flag in asked)
    return "dim" in keywords or any(isinstance(constant_of(one), int) for one in options[:1])


def _result_tensor(call: Call) -> Tensor:
    verb, operands = call.verb.removesuffix("_"), call.operands
    given = operands[0] if operands else None
    first = given if type(given) is Tensor else next(iter(tensors_in(operands[:1])), None)
    dtype, is_moved = None, verb == "cpu"
    for value in operands:
        if type(value) is External:
            dtype = dtype or _DTYPES.get(value.name)
        elif type(value) is Constant:
            is_moved |= value.value == "cpu"
    if dtype is None:
        if verb in table.BOOLEAN_RESULTS:
            dtype = "bool"
        elif verb in table.INTEGER_RESULTS:
            dtype = "int"
        elif verb in table.FLOAT_RESULTS:
            dtype = "float"
        elif verb == "arange" and "dtype" not in call.arguments.keywords:
            dtype = "float" if any(type(constant_of(one)) is float for one in operands) else None
        elif verb in table.SAME_DTYPE_RESULTS and not _may_convert(call):
            dtype = first.dtype if first else "bool" if operands[:1] == [COMPARISON] else None
    result = computed(call.frame, () if verb in _WITHOUT_HISTORY else operands, dtype)
    history = HISTORY.of(first) if first else None
    if history and history.is_output and verb in _VIEWS:
        is_detached = history.is_detached or verb == "detach"
        result = HISTORY.on(result, history._replace(is_detached=is_detached))
    if verb in table.FROM_NUMBERS and call.frame.entry is not None:
        numbers = call.arguments.positional if call.receiver is None else operands[:1]
        if numbers and not is_unknown(numbers[0]) and all(map(is_remembered, numbers)):
            result = REMEMBERED.on(replace(result, is_scalar=True), True)
        elif len(numbers) == 1 and _is_one_constant(numbers[0]):
            result = REMEMBERED.on(result, True)
    if verb in table.REDUCTIONS and len(operands) == 1:
        result = replace(result, is_scalar=True)
    if call.frame.entry is None:
        result = CONTENT.on(result, size_uses.content_of(call))
        result = WITHOUT_GRADIENT.on(result, _gives_no_gradient(call))
        return DEVICE.on(LAYOUT.on(result, layout_of(call)), device_of_result(call))
    return DEVICE.on(result, "cpu") if is_moved else result


def _is_one_constant(value: Value) -> bool:
    """Dynamo remembers the content of a tensor only if that is one element."""
    return type(value) is Series and not value.rest and [*map(type, value.items)] == [Constant]


def _gives_no_gradient(call: Call) -> bool:
    if call.verb == "requires_grad_":
        return truth(call.arguments.get(0, "requires_grad") or TRUE) is False
    asked = call.arguments.keywords.get("requires_grad", FALSE)
    if truth(asked) is not False or call.arguments.more_keywords:
        return False
    if call.name in table.FACTORIES or call.verb in _WITHOUT_HISTORY:
        return True
    return are_without_gradient(call.operands[:1] if call.verb in _CONVERSIONS else call.operands)


def _may_convert(call: Call) -> bool:
    if "dtype" in call.arguments.keywords:
        return True
    given = (one for value in call.arguments.values() for one in value.options)
    return call.verb == "to" and any(map(_brings_a_dtype, given))


def _brings_a_dtype(value: Value) -> bool:
    """Anything else that `to` is given is taken for a device."""
    is_read_from_one = isinstance(value, Opaque) and value.name == "dtype"
    return is_read_from_one or isinstance(value, External | Tensor)


def _numpy_result(call: Call) -> Value:
    if call.verb in ("item", "tolist"):
        number = Scalar("int", "data" if call.frame.entry else "python")
        return number if call.verb == "item" else call.frame.list_of(rest=number)
    if call.verb in ("finfo", "iinfo", "dtype", "issubdtype", "isscalar", "errstate", "seed"):
        return UNKNOWN
    if call.verb in ("ndim", "shape", "size"):
        return SHAPE if call.verb == "shape" else SHAPE_INT
    if call.name.startswith("numpy.random."):
        if call.verb[:1].isupper() or call.verb == "default_rng":
            return call.frame.unknown(made_by=call.name)
        if is_single_draw(call):
            return FLOAT
        return Array()
    if call.verb == "nonzero" or (call.verb == "where" and len(call.operands) == 1):
        return call.frame.tuple_of(rest=Array())
    if call.name == "numpy.prod" and len(call.operands) == 1:
        product = PRODUCT_AT.on(Array(), call.frame.site(call.node))
        return arrays.result_of(call.frame, call, product)
    is_constant = call.frame.entry is not None and all(map(is_remembered, call.operands))
    array = Array(call.verb in table.BOOLEAN_RESULTS)
    array = REMEMBERED.on(array, is_constant and call.verb not in table.REDUCTIONS)
    return arrays.result_of(call.frame, call, array)


def is_remembered(value: Value) -> bool:
    """Whether it is a single number whose value Dynamo knows while it traces."""
    if isinstance(value, Array | Tensor):
        return bool(REMEMBERED.of(value))
    is_data = any(number.origin == "data" for number in options_of(value, Scalar))
    return not is_data and not all(
        isinstance(one, Series | Tensor | Array) for one in value.options
    )


def is_single_draw(call: LibraryCall) -> bool:
    """Whether a function of `numpy.random` is called without a size, and so gives one number."""
    sized_from = {"rand": 0, "randn": 0, "random": 0, "random_sample": 0, "choice": 1}
    position = sized_from.get(call.verb, 2)
    is_sized = len(call.arguments.positional) > position or "size" in call.arguments.keywords
    return not is_sized and call.verb not in ("permutation", "shuffle")


def arguments_at(call: LibraryCall, places: Iterable[str]) -> list[Value]:
    """Return the arguments at these positions and keywords, as an `Operator` lists them."""
    positional, keywords = call.arguments.positional, call.arguments.keywords
    found: list[Value | None] = []
    for place in places:
        if place.endswith("+"):
            found += [*positional[int(place[:-1]) :], call.arguments.more_positional]
        else:
            found += (
                positional[int(place) : int(place) + 1]
                if place.isdigit()
                else [keywords.get(place)]
            )
    return [value for value in found if value is not None]


def number_from(frame: Frame, kind: Dtype) -> Scalar:
    """Once eager code has taken a number from a tensor, it is a number like any other."""
    return Scalar(kind or "float", "python" if frame.entry is None else "data")


@models("torch.Tensor", "item tolist")
def _to_python(call: Call) -> Value:
    dtype = call.receiver.dtype if isinstance(call.receiver, Tensor) else None
    number = size_uses.taken(call, call.receiver, number_from(call.frame, dtype or "int"))
    if call.verb == "item":
        return number
    size_uses.use_parts(call)
    return Series(
        call.frame.run.timeline.tick(),
        "iterator" if call.frame.entry is None else "list",
        [],
        number,
    )


@models("torch.Tensor", "numpy")
def _to_numpy(call: Call) -> Value:
    return Array(isinstance(call.receiver, Tensor) and call.receiver.dtype == "bool")


@models("torch.Tensor", "size")
def _size(call: Call) -> Value:
    if not call.arguments.values():
        return size_uses.shape_of(call.frame, call.receiver)
    return size_uses.read(call.frame, sizes_of(call.receiver).at(shaping.dim_of(call, 1)))


@models("torch.Tensor", "stride")
def _stride(call: Call) -> Value:
    return SHAPE_INT if call.arguments.values() else SHAPE


@models("torch.Tensor", "type")
def _type(call: Call) -> Value | None:
    return None if call.arguments.values() else STR


@models("torch.Tensor", "data_ptr")
def _address(call: Call) -> Value:
    return INT if call.frame.entry is None else Scalar("int", "address")


@models("torch.nn", "Parameter Buffer")
def _parameter(call: Call) -> Value:
    data = call.argument(0, "data")
    if defines(data, "__torch_dispatch__"):
        return data  # it keeps its class
    given = options_of(data, Tensor)
    dtype = given[0].dtype if given else None
    weight = shaping.as_weight(new_tensor(call.frame, dtype), call.arguments.get(0, "data"))
    weight = LAYOUT.on(weight, layout_of(call))
    return (BUFFER if call.verb == "Buffer" else PARAMETER).on(weight, True)


@models("torch", "device")
def _device(call: Call) -> Value:
    device = call.frame.unknown(made_by=call.name)
    device.detail = named_device(call.argument(0, "type"), call.arguments.get(1, "index")) or ""
    return device


@models("torch", "is_tensor")
def _is_tensor(call: Call) -> Value:
    def verdict(value: Value) -> Value:
        is_open = (
            is_unknown(value) or value.is_guess or widened(value) in (INT, COUNTER, COMPARISON)
        )
        return BOOL if is_open else Constant(isinstance(value, Tensor))

    return join_all(map(verdict, call.argument(0).options))


@models("torch.autograd", "Variable")
def _variable(call: Call) -> Value:
    return new_tensor(call.frame)
