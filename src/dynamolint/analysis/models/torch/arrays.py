"""What is known of a NumPy value: its dimensions, its kind, and whether Dynamo knows its value."""

from __future__ import annotations

from collections.abc import Sequence

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import number_kind, options_of
from dynamolint.analysis.domain.tensor_facts import ARRAY_FORM, REMEMBERED, Form
from dynamolint.analysis.domain.tensors import Array
from dynamolint.analysis.domain.values import Constant, Instance, Scalar, Series, Slice, Value
from dynamolint.analysis.models.torch.tables import arrays as table


def form_of(value: Value, depth: int = 2) -> Form:
    """Return the form that NumPy would give a value. A list may seem to hold itself."""
    if type(value) is Array:
        return ARRAY_FORM.of(value) or Form()
    if type(value) is Series and depth:
        parts = [
            form_of(part, depth - 1) for part in (*value.items, value.rest) if part is not None
        ]
        inner = _broadcast(parts)
        return Form(1 if parts and inner.dimensions == 0 else None, inner.kind)
    if len(value.options) > 1:
        return _broadcast([form_of(one, depth) for one in value.options])
    kind = number_kind(value) if isinstance(value, Constant | Scalar) else None
    return Form(0, kind) if kind in ("int", "float") else Form()


def _broadcast(forms: Sequence[Form]) -> Form:
    known = [form.dimensions for form in forms if form.dimensions is not None]
    kinds = {form.kind for form in forms}
    return Form(
        max(known) if known and len(known) == len(forms) else None,
        "float" if "float" in kinds else "int" if kinds == {"int"} else None,
    )


def _with_form(frame: Frame, array: Array, form: Form) -> Array:
    return ARRAY_FORM.on(array, form._replace(is_kept=frame.entry is None))


def result_of(frame: Frame, call: LibraryCall, array: Array) -> Array:
    """Return the result of a function or a method, with the form that follows from its operands."""
    verb, keywords = call.verb, call.arguments.keywords
    given = [*filter(None, [call.receiver]), *call.arguments.positional]
    first = form_of(given[0]) if given else Form()
    form = Form()
    if verb in table.REDUCTIONS and len(given) == 1 and not {"axis", "keepdims"} & keywords.keys():
        form = Form(0, first.kind)
    elif verb in table.ROWS and "axis" not in keywords:
        form = Form(1, first.kind if verb.startswith("cum") else None)
    elif verb in table.CONVERSIONS:
        form = Form(first.dimensions, None if call.operands[1:] else first.kind)
    elif verb in table.ELEMENTWISE:
        form = _broadcast(list(map(form_of, given)))
    if verb in table.FLOAT_RESULTS:
        form = form._replace(kind="float")
    elif verb in table.INTEGER_RESULTS or (verb == "astype" and _names_an_integer(call.operands)):
        form = form._replace(kind="int")
    return _with_form(frame, REMEMBERED.on(array, None) if form.dimensions else array, form)


def _names_an_integer(operands: Sequence[Value]) -> bool:
    return any("int" in getattr(one, "name", "") for one in operands)


def combined(frame: Frame, array: Array, operator: str, sides: Sequence[Value]) -> Array:
    """Return the result of an arithmetic operator."""
    form = _broadcast(list(map(form_of, sides)))
    return _with_form(frame, array, form._replace(kind="float") if operator == "Divide" else form)


def part_of(frame: Frame, array: Array, index: Value | None = None) -> Array:
    """Return what an index gives, or without one, what iterating yields."""
    form = form_of(array)
    if type(index) is Slice:
        return _with_form(frame, array, form)
    is_number = index is None or form_of(index).dimensions == 0
    dimensions = 0 if is_number and form.dimensions == 1 else None
    return _with_form(frame, array, Form(dimensions, form.kind))


def keep_settings(layer: Instance, call: LibraryCall) -> None:
    """Store the NumPy numbers that one of torch's layers is built with, and uses when it runs."""
    for base in layer.cls.external_bases:
        for name, position in table.layer_settings(base).items():
            given = call.arguments.get(position, name)
            parts = [part for series in options_of(given, Series) for part in series.items]
            if given is not None and any(options_of(one, Array) for one in (given, *parts)):
                layer.attributes[name] = given
