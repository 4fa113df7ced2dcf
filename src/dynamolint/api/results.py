"""Questions about what kernels and the bodies of control-flow operators return."""

from __future__ import annotations

from dynamolint.analysis.domain.bodies import FORM, SHARES, Body, Form, Operand
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.tensor_facts import tensors_in
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import Constant, Scalar, Series, Table, Value


def _leaves(value: Value) -> list[Value] | None:
    """Return what is in tuples, lists and dicts, or None if their sizes are not known."""
    match value:
        case Series(rest=None, items=parts):
            pass
        case Table(rest=None, is_exact=True):
            parts = [value.entries[key] for key in sorted(value.entries, key=str)]
        case _:
            return [value] if isinstance(value, Tensor | Constant | Scalar) else None
    found = [[part] if isinstance(part, Tensor) else _flat(part) for part in parts]
    return None if None in found else [leaf for leaves in found for leaf in leaves or ()]


def _flat(value: Value) -> list[Value] | None:
    """One more level only, since a list may hold itself."""
    if isinstance(value, Series) and value.rest is None:
        return value.items if all(isinstance(one, Tensor) for one in value.items) else None
    return [value] if isinstance(value, Constant | Scalar) else None


def shared_operand(result: Value, body: Body) -> Operand | None:
    """Return an operand of a body whose memory one of its results surely has."""
    parts = result.entries.values() if isinstance(result, Table) else [result]
    nested = [part for one in options_of(result, Series) for part in one.items]
    operands = map(SHARES.of, tensors_in([*parts, *nested]))
    return next((operand for operand in operands if operand and operand.body == body), None)


def difference(first: Value, second: Value) -> tuple[str, str] | None:
    """Return the aspect in which two results of bodies visibly differ, and that in words.

    The aspects are `count`, `rank`, `dtype`, `size` and `strides`, the gravest first.
    """
    ones, others = _leaves(first), _leaves(second)
    if ones is None or others is None or any(leaf.is_guess for leaf in (first, second)):
        return None
    if len(ones) != len(others):
        return "count", f"their number, {len(ones)} against {len(others)}"
    forms = [[FORM.of(x) if isinstance(x, Tensor) else None for x in one] for one in (ones, others)]
    found = (_unlike(one, other) for one, other in zip(*forms, strict=True) if one and other)
    return next(filter(None, found), None)


def _unlike(one: Form, other: Form) -> tuple[str, str] | None:
    is_related = one.like is not None and one.like == other.like
    are_ranks_known = one.rank is not None and other.rank is not None
    if (is_related and one.added != other.added) or (are_ranks_known and one.rank != other.rank):
        return "rank", "the number of dimensions"
    dtypes = {one.dtype, other.dtype}
    is_either_float = "float" in dtypes and all("float" in dtype for dtype in dtypes)
    if len(dtypes) == 2 and all(dtypes) and not is_either_float:
        return "dtype", f"dtype, {one.dtype} against {other.dtype}"
    if is_related and one.is_resized != other.is_resized:
        return "size", "size"
    if one.order and other.order and one.order != other.order:
        return "strides", f"strides, {one.order} against {other.order}"
    return None
