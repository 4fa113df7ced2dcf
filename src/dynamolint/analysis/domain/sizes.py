"""Where each size of a tensor comes from, and what arithmetic and comparisons keep of that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from dynamolint.analysis.domain.facts import Fact
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import Constant, Loop, Scalar, Series, Value
from dynamolint.analysis.syntax.sources import Site


@dataclass(frozen=True, slots=True)
class Size:
    """One size, or a number that traced code took from a tensor."""

    origin: Literal["unknown", "constant", "varying", "marked", "selection", "number"] = "unknown"
    """The data decides a `selection`, as after a mask, and a `number`, as from `.item()`."""
    value: int | None = None
    site: Site | None = None
    """Where it was marked as dynamic, or where the data decided it."""
    call: int = 0
    """When the compiled call began in which that holds. To any other, it is a plain size."""
    loop: Loop | None = None
    """The eager loop in each round of which it is different."""
    count: int | None = None
    """How many different values it takes there."""
    is_static: bool = False
    """Dynamo takes it for a constant: it is a literal's, a weight's or a first input's."""
    is_derived: bool = False
    """It was computed from what `site` gave, and so may be any other number."""

    @property
    def is_from_data(self) -> bool:
        """Whether Dynamo has no example of it to decide a test with."""
        return self.origin in ("selection", "number")

    @property
    def is_notable(self) -> bool:
        """Whether a guard on it can do harm."""
        return self.origin not in ("unknown", "constant")


ANY_SIZE = Size()


class Sizes(NamedTuple):
    """What is known of a tensor's shape."""

    first: tuple[Size, ...] = ()
    is_whole: bool = False
    """It has no more dimensions than these."""
    elsewhere: Size = ANY_SIZE
    """A notable size whose dimension is not known."""

    def at(self, dim: int | None) -> Size:
        """Return the size of a dimension, which may count from the end."""
        if dim is None or not -len(self.first) * self.is_whole <= dim < len(self.first):
            return ANY_SIZE
        return self.first[dim]

    @property
    def notable(self) -> list[Size]:
        """Those of its sizes on which a guard can do harm."""
        return [size for size in (*self.first, self.elsewhere) if size.is_notable]

    def with_size(self, dim: int | None, size: Size) -> Sizes:
        """Return the same but for one dimension. Where that cannot be placed, all else is lost."""
        if dim is None or (dim < 0 and not (self.is_whole and -dim <= len(self.first))):
            return Sizes(elsewhere=size)
        dims = [*self.first, *[ANY_SIZE] * (dim + 1 - len(self.first))]
        dims[dim] = size
        return Sizes(tuple(dims), self.is_whole and len(dims) == len(self.first))


NO_SIZES = Sizes()


class Test(NamedTuple):
    """The comparison of a size that gave a truth value."""

    operator: str
    """As LibCST calls it, with the size on the left."""
    other: Size
    is_other_a_size: bool = False


def _either_size(first: Size, second: Size) -> Size:
    """What grows in a loop is joined with what it was before, and still varies."""
    if first == second:
        return first
    return next((replace(one, count=None) for one in (first, second) if one.loop), ANY_SIZE)


def _joined(first: Sizes | None, second: Sizes | None) -> Sizes | None:
    first, second = first or NO_SIZES, second or NO_SIZES
    if first == second:
        return first
    dims = tuple(
        _either_size(*pair) for pair in zip_longest(first.first, second.first, fillvalue=ANY_SIZE)
    )
    is_whole = first.is_whole and second.is_whole and len(first.first) == len(second.first)
    both = Sizes(dims, is_whole, _either_size(first.elsewhere, second.elsewhere))
    return both if both.notable else None


SIZES = Fact[Sizes]("where its sizes come from", _joined, ("compiled input",))
SIZE = Fact[Size]("the size that this number is, or that this truth value is about")
TEST = Fact[Test]("how that size was compared")
DISTINCT = Fact[int]("how many different values it takes in the loop in which it varies")
CONTENT = Fact[Size]("the varying number that eager code made this tensor from")

_MIRRORED = {
    "LessThan": "GreaterThan",
    "LessThanEqual": "GreaterThanEqual",
    "GreaterThan": "LessThan",
    "GreaterThanEqual": "LessThanEqual",
}
_ONE_TO_ONE = ("Add", "Subtract", "Multiply", "Power", "LeftShift")


def sizes_of(value: Value | None) -> Sizes:
    """Return what is known of the shape of a value that is surely a tensor."""
    return (SIZES.of(value) if type(value) is Tensor else None) or NO_SIZES


def size_of(value: Value | None) -> Size:
    """Return the size that a number gives."""
    if type(value) is Constant and type(value.value) is int:
        return Size("constant", value.value)
    if type(value) is not Scalar:
        return ANY_SIZE
    if value.varies:
        return Size("varying", loop=value.varies, count=DISTINCT.of(value))
    return SIZE.of(value) or ANY_SIZE


def computed(result: Value, operator: str, left: Value, right: Value) -> Value:
    """Give the result of arithmetic what still holds of the sizes among its operands."""
    if type(result) is not Scalar or not any(type(s) is Scalar and s.facts for s in (left, right)):
        return result
    number, other = (left, right) if type(left) is Scalar else (right, left)
    is_one_to_one = operator in _ONE_TO_ONE and bool(size_of(other).value)
    is_one_to_one &= type(other) is Constant
    count = DISTINCT.of(number) if is_one_to_one and type(number) is Scalar else None
    sizes = (SIZE.of(side) for side in (left, right) if type(side) is Scalar)
    kept = next((s for s in sizes if s and (s.is_from_data or is_one_to_one)), None)
    derived = kept and replace(kept, value=None, is_derived=True)
    return SIZE.on(TEST.on(DISTINCT.on(result, count), None), derived)


def compared(result: Value, operator: str, left: Value, right: Value) -> Value:
    """Let the result of a comparison remember the notable size that it is about."""
    for number, other in ((left, right), (right, left)):
        size = SIZE.of(number) if type(number) is Scalar else None
        if size and size.is_notable and type(result) is Scalar:
            name = operator if number is left else _MIRRORED.get(operator, operator)
            is_size = type(other) is Scalar and other.origin == "shape"
            return SIZE.on(TEST.on(result, Test(name, size_of(other), is_size)), size)
    return result


def met_again(value: Value, loop: Loop) -> Value:
    """Tensors that differed in the loop that made them do so in one that goes through them."""
    if type(value) is Series and value.kind == "tuple":
        items = [met_again(item, loop) for item in value.items]
        return value if items == value.items else replace(value, items=items)
    if type(value) is not Tensor or not (sizes := SIZES.of(value)):
        return value

    def moved(size: Size) -> Size:
        return replace(size, loop=loop) if size.loop and not size.loop.is_running else size

    dims = tuple(map(moved, sizes.first))
    return SIZES.on(value, Sizes(dims, sizes.is_whole, moved(sizes.elsewhere)))
