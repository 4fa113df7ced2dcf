"""What may be known of a tensor or an array, each with its join and its propagation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from dynamolint.analysis import policy
from dynamolint.analysis.domain.facts import Fact, if_either
from dynamolint.analysis.domain.joins import is_unknown, options_of
from dynamolint.analysis.domain.tensors import TENSOR, Array, Tensor
from dynamolint.analysis.domain.values import Constant, External, Scalar, Series, Table, Value
from dynamolint.analysis.domain.wrappers import Invocation
from dynamolint.analysis.syntax.sources import Site


class History(NamedTuple):
    """Where a tensor in eager code came from."""

    outputs: frozenset[tuple[Invocation, int]] = frozenset()
    """The compiled calls that it was computed from, and which output of each."""
    is_output: bool = False
    """It is such an output itself, or shares its memory."""
    gradient_through: tuple[Invocation, Site] | None = None
    """It comes from a gradient taken with `create_graph`: through which call, and where."""
    is_dual: bool = False
    is_detached: bool = False


class Sharing(NamedTuple):
    """One of two arguments of a compiled call that overlap in memory, with different dtypes."""

    call: Site
    side: int


class Form(NamedTuple):
    """What is known of a NumPy value."""

    dimensions: int | None = None
    kind: str | None = None
    """`int` or `float`."""
    is_kept: bool = False
    """Eager code made it, so that compiled code gets it as an input."""


def _common_form(old: Form | None, new: Form | None) -> Form | None:
    if old is None or new is None:
        return None
    return Form(
        old.dimensions if old.dimensions == new.dimensions else None,
        old.kind if old.kind == new.kind else None,
        old.is_kept and new.is_kept,
    )


def _later(old: History | None, new: History | None) -> History | None:
    """Of two outputs of compiled calls, keep the later: the path that skipped it has no newer."""
    if old and new and old.is_output and new.is_output:
        return max(new, old, key=lambda history: max(call.number for call, _ in history.outputs))
    return new or old


def are_without_gradient(values: Iterable[Value | None], depth: int = 0) -> bool:
    """Whether these are sure to hold no tensor that needs a gradient."""
    for one in (option for value in values if value is not None for option in value.options):
        if isinstance(one, Series | Table):
            parts = one.items if isinstance(one, Series) else one.entries.values()
            if depth == policy.TUPLE_DEPTH or not are_without_gradient(
                [*parts, one.rest], depth + 1
            ):
                return False
        elif not (WITHOUT_GRADIENT.of(one) if isinstance(one, Tensor) else _is_plain(one)):
            return False
    return True


def _is_plain(value: Value) -> bool:
    if isinstance(value, External):
        return value.name.startswith("torch.")  # a dtype or a layout
    return isinstance(value, Constant | Scalar | Array)


def merged_history(operands: Iterable[Value]) -> History | None:
    """Return where a tensor that is computed from these came from."""
    histories = map(HISTORY.of, tensors_in(operands))
    known = [history for history in histories if history and not history.is_detached]
    if not known:
        return None
    return History(
        frozenset().union(*(history.outputs for history in known)),
        gradient_through=next((h.gradient_through for h in known if h.gradient_through), None),
        is_dual=any(history.is_dual for history in known),
    )


def tensors_in(values: Iterable[Value]) -> list[Tensor]:
    """Return the tensors among these values, and in the lists and tuples among them."""
    found = []
    for value in values:
        found += options_of(value, Tensor)
        for series in options_of(value, Series):
            found += [t for part in (*series.items, series.rest) for t in options_of(part, Tensor)]
    return found


def common_device(values: Iterable[Value]) -> str | None:
    """Return the device that an operation on these runs on. A GPU wins over the CPU."""
    found: set[str | None] = set()
    for value in values:
        for one in value.options:
            if type(one) is Series or type(one) is Table:
                parts = one.items if isinstance(one, Series) else one.entries.values()
                found.update(_device_of(part) for part in (*parts, one.rest) if _may_be_data(part))
            elif _may_be_data(one):
                found.add(_device_of(one))
    found = found - {"cpu", None} or found
    return found.pop() if len(found) == 1 else None


def _may_be_data(value: Value | None) -> bool:
    return value is not None and (
        is_unknown(value) or any(type(one) in (Tensor, Series, Table) for one in value.options)
    )


def _device_of(value: Value | None) -> str | None:
    return DEVICE.of(value) if type(value) is Tensor else None


PARAMETER = Fact[bool]("it is an `nn.Parameter`", survives=("compiled input",))
BUFFER = Fact[bool]("it is what `nn.Buffer` returned")
INTERMEDIATE = Fact[bool]("traced code made it, where an input or a weight was given", if_either)
REMEMBERED = Fact[bool]("traced code made it from Python numbers, whose values Dynamo knows")
LAYOUT = Fact[str]("eager code made it `sparse` or `nested`", survives=("compiled input",))
SHARES_STORAGE = Fact[Sharing]("it overlaps another input", survives=("view", "compiled input"))
ARRAY_FORM = Fact[Form]("the form of a NumPy value", _common_form)
PRODUCT_AT = Fact[Site]("the call of `np.prod`, without an axis, that gave it")
HISTORY = Fact[History]("where eager code got it from", _later, ("view",), merged_history)
DEVICE = Fact[str](
    "its device, such as `cuda:1`", survives=("view", "compiled input"), computed=common_device
)
"""Traced code knows it only of inputs, and of what it moves to the CPU."""
WITHOUT_GRADIENT = Fact[bool](
    "eager code made it only from what needs no gradient",
    survives=("view",),
    computed=are_without_gradient,
)

WEIGHT = PARAMETER.on(TENSOR, True)
