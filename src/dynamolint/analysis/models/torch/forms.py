"""Following, inside a body, which tensors share an operand's memory and what form they have.

Only what every input gives is recorded: `reshape` and `contiguous`, which may copy, share nothing.
"""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.bodies import FORM, SHARES, Form
from dynamolint.analysis.domain.events import LibraryCall, OperandWrite
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, truth
from dynamolint.analysis.domain.tensors import Array, Tensor
from dynamolint.analysis.domain.values import (
    COMPARISON,
    FALSE,
    Constant,
    External,
    Scalar,
    Series,
    Slice,
    Value,
)
from dynamolint.analysis.models.torch import objects, operators

_UNKNOWN = Form()
_TRANSPOSING = frozenset({"t", "transpose", "swapaxes", "swapdims", "T", "mT"})
_VIEWS = _TRANSPOSING | {"view", "view_as", "squeeze", "unsqueeze", "permute", "expand", "narrow"}
_VIEWS |= {"expand_as", "select", "diagonal", "movedim", "detach", "numpy", "from_numpy", "data"}
_POINTWISE = frozenset(
    {"sin", "cos", "tan", "tanh", "exp", "log", "log1p", "sqrt", "rsqrt", "sigmoid", "relu", "gelu"}
    | {"silu", "abs", "neg", "square", "round", "floor", "ceil", "clamp", "clone", "detach"}
    | {"mul", "add", "sub", "div", "pow"}
)
_FILLS = ("empty", "zeros", "ones", "full", "rand", "randn")
_REDUCING = frozenset({"sum", "mean", "prod", "amax", "amin", "argmax", "argmin", "any", "all"})
_TO_ONE_NUMBER = _REDUCING | {"max", "min", "norm", "std", "var"}
_DTYPES = {
    "long": "int64",
    "int": "int32",
    "short": "int16",
    "bool": "bool",
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bfloat16": "bfloat16",
}
_KEEPING_DATA = frozenset({"requires_grad_", "share_memory_", "detach_", "rename_"})
_NUMPY_WRITES = frozenset({"numpy.copyto", "numpy.ndarray.fill", "numpy.ndarray.sort"})
_GIVEN_DTYPES = {"argmax": "int64", "argmin": "int64", "argsort": "int64"}


def _is_in_body(frame: Frame) -> bool:
    regions = frame.run.mode.regions
    return bool(regions) and any(region.kind == "body" for region in regions)


def _form(value: Value | None) -> Form:
    return (FORM.of(value) if isinstance(value, Tensor) else None) or _UNKNOWN


def _stamped(result: Value, form: Form = _UNKNOWN, view_of: Value | None = None) -> Value:
    if not isinstance(result, Tensor | Array):
        return result
    shared = SHARES.of(view_of) if isinstance(view_of, Tensor | Array) else None
    return SHARES.on(FORM.on(result, None if form == _UNKNOWN else form), shared)


def _is_number(value: Value) -> bool:
    return isinstance(value, Constant | Scalar) and value != COMPARISON


def _floating(form: Form) -> str:
    """Arithmetic keeps a floating dtype, and may promote any other."""
    return form.dtype if "float" in form.dtype else ""


def _combined(operands: list[Value]) -> Form:
    forms = {_form(one) for one in operands if not _is_number(one)}
    form = forms.pop() if len(forms) == 1 else _UNKNOWN
    return form._replace(dtype=_floating(form))


def _transposed(form: Form) -> Form:
    is_moved = form.order == "contiguous" and form.rank not in (0, 1)
    return Form(rank=form.rank, order="transposed" if is_moved else "", dtype=form.dtype)


def _named_dtype(value: Value) -> str:
    name = value.name.removeprefix("torch.") if isinstance(value, External) else ""
    is_dtype = name.startswith(("float", "bfloat", "int", "uint", "complex"))
    return _DTYPES.get(name, name if is_dtype else "")


def _rank_of(sizes: list[Value], has_more: bool) -> int | None:
    match sizes:
        case [Series(rest=None, items=items)]:
            return len(items)
    return len(sizes) if sizes and not has_more and all(map(_is_number, sizes)) else None


def _reduced(form: Form, call: LibraryCall, options: list[Value]) -> Form:
    keywords = call.arguments.keywords
    dtype = _GIVEN_DTYPES.get(call.verb, "" if call.verb in ("any", "all") else _floating(form))
    if not options and not keywords:
        return Form(rank=0, dtype=dtype)
    dimension = options[0] if options else keywords.get("dim")
    keeps = truth(options[1] if len(options) > 1 else keywords.get("keepdim", FALSE))
    if call.verb not in _REDUCING or type(constant_of(dimension)) is not int or keeps is None:
        return _UNKNOWN
    if keeps:
        return Form(form.like, form.added, True, form.rank, dtype=dtype)
    return Form(form.like, form.added - 1, rank=form.rank and form.rank - 1, dtype=dtype)


def _of_call(call: LibraryCall, first: Value | None, options: list[Value]) -> Form:
    verb, form = call.verb, _form(first)
    has_more = call.arguments.more_positional is not None
    if verb in _FILLS or verb.removeprefix("new_") in _FILLS:
        sizes = call.arguments.positional[: 1 if verb.endswith("full") else None]
        return Form(rank=_rank_of(sizes, has_more), order="contiguous", dtype=form.dtype)
    if verb.removesuffix("_like") in _FILLS:
        return form
    if verb in _POINTWISE:
        return _combined(call.operands)
    if verb in _TO_ONE_NUMBER:
        return _reduced(form, call, options)
    if verb in _TRANSPOSING:
        return _transposed(form)
    if verb in ("mm", "bmm"):
        return Form(order="contiguous")
    if verb in _DTYPES or verb in _GIVEN_DTYPES:
        return form._replace(dtype=_DTYPES.get(verb) or _GIVEN_DTYPES[verb])
    if verb in ("to", "contiguous"):
        return form._replace(dtype="") if verb == "to" else form._replace(order="contiguous")
    if verb == "unsqueeze":
        rank = None if form.rank is None else form.rank + 1
        return Form(form.like, form.added + 1, rank=rank, dtype=form.dtype)
    match first:
        case Series(items=[part, _, *_], rest=None) if verb in ("cat", "concat"):
            return Form(_form(part).like, _form(part).added, True, _form(part).rank)
        case Series(items=[part, *_]) if verb == "stack":
            return Form(_form(part).like, _form(part).added + 1)
    return _UNKNOWN


def note_write(frame: Frame, node: cst.CSTNode, changed: Value | None) -> None:
    """Tell the rules if what is changed in place is an operand of the body that is being walked."""
    if isinstance(changed, Tensor | Array) and (operand := SHARES.of(changed)):
        subjects = [region.subject for region in frame.run.mode.regions if region.kind == "body"]
        if subjects[-1:] == [operand.body]:
            frame.emit(node, OperandWrite, operand)


def updated(frame: Frame, node: cst.CSTNode, old: Value, new: Value) -> Value:
    """Return what `+=` leaves, which for a tensor is the same memory."""
    if not _is_in_body(frame):
        return new
    note_write(frame, node, old)
    return _stamped(new, _form(old), old)


def result_of(frame: Frame, node: cst.CSTNode, call: LibraryCall) -> Value:
    """Return the result of a library call, with what a body is to know of it."""
    is_operator = call.name.startswith(("torch.", "numpy.")) and ".ops." not in call.name
    if not (is_operator and _is_in_body(frame)):
        return call.result
    keywords = call.arguments.keywords
    first, *options = [*filter(None, [call.receiver]), *call.arguments.positional] or [FALSE]
    note_write(frame, node, keywords.get("out"))
    is_in_place = call.verb.endswith("_") and not call.verb.endswith("__")
    if is_in_place or truth(keywords.get("inplace", FALSE)) or call.name in _NUMPY_WRITES:
        note_write(frame, node, None if call.verb in _KEEPING_DATA else first)
        return _stamped(call.result, view_of=first)
    if call.name.startswith("numpy."):
        return _stamped(call.result)
    form = _of_call(call, first, options)
    if named := keywords.get("dtype") or (options[0] if call.verb == "to" and options else None):
        form = form._replace(dtype=_named_dtype(named))
    if "memory_format" in keywords:
        form = form._replace(order="")
    if "out" in keywords or call.arguments.more_keywords:
        form = _UNKNOWN
    return _stamped(call.result, form, first if call.verb in _VIEWS else None)


def binary(
    frame: Frame, node: cst.CSTNode, operator: str, left: Value, right: Value
) -> Value | None:
    """Apply an arithmetic operator where one side is data."""
    result = operators.binary(frame, node, operator, left, right)
    if result is None or not _is_in_body(frame):
        return result
    is_product = operator == "MatrixMultiply"
    return _stamped(result, Form(order="contiguous") if is_product else _combined([left, right]))


def unary(frame: Frame, operator: str, operand: Value) -> Value | None:
    """Apply a unary operator."""
    result = operators.unary(frame, operator, operand)
    return _stamped(result, _form(operand)) if result and _is_in_body(frame) else result


def compare(frame: Frame, node: cst.CSTNode, left: Value, right: Value) -> Value:
    """Compare two values of which one is data."""
    result = operators.compare(frame, node, left, right)
    if not _is_in_body(frame):
        return result
    return _stamped(result, _combined([left, right])._replace(dtype="bool"))


def attribute(frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value | None:
    """Read an attribute that no source defines."""
    result = objects.attribute(frame, node, owner, name)
    if not (isinstance(result, Tensor | Array) and _is_in_body(frame)):
        return result
    form = _transposed(_form(owner)) if name in _TRANSPOSING else _UNKNOWN
    return _stamped(result, form, owner if name in _VIEWS else None)


def item(frame: Frame, node: cst.CSTNode, owner: Value, index: Value) -> Value | None:
    """Index a modelled or an unknown value. An index that is a tensor or a list makes a copy."""
    result = objects.item(frame, node, owner, index)
    if not (isinstance(result, Tensor | Array) and _is_in_body(frame)):
        return result
    is_several = type(index) is Series and index.kind == "tuple" and index.rest is None
    parts = index.items if isinstance(index, Series) and is_several else [index]
    is_view = all(isinstance(part, Slice) or _is_number(part) for part in parts)
    return _stamped(result, view_of=owner if is_view and isinstance(owner, Tensor) else None)
