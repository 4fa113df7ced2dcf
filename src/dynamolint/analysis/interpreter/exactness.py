"""What a library's code may take for granted about the objects that the walk has built.

The user's objects are changed from many places, some of them not walked, so the user's code is
never ruled out by what a dict or an object lacks. A library builds its own from the arguments.
"""

from __future__ import annotations

from collections.abc import Iterable

from dynamolint.analysis.domain.facts import Fact
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.values import (
    TRUE,
    UNKNOWN,
    Class,
    Constant,
    Function,
    Instance,
    Opaque,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import classes

# These bases give an instance no attribute that their models do not know of.
_PLAIN_BASES = ("abc.", "typing.", "builtins.object")
_OPEN = "<open>"  # no attribute of a program can have this name


def is_trusted(frame: Frame) -> bool:
    """Whether this is a library's code, on the way from the user's own."""
    return frame.source.is_foreign and not frame.run.is_assuming


def is_given_a_batch(frame: Frame) -> bool:
    """Whether `**` of unknown keys is taken to hold a model's inputs, and none of its flags."""
    return is_trusted(frame) and frame.entry is not None


def has_no_other_keys(frame: Frame, table: Table) -> bool:
    """Whether a dict lacks every key that is not among its entries."""
    if table.is_keywords and table.is_exact:
        return True
    return is_trusted(frame) and table.rest is None and table.owner is None


def length(frame: Frame, value: Value) -> int | None:
    """Return the length of a string or a container, if it is sure."""
    if isinstance(text := constant_of(value), str) and is_trusted(frame):
        return len(text)
    if isinstance(value, Series) and value.rest is None:
        is_fixed = value.kind == "tuple" or (is_trusted(frame) and _has_own_items(value))
        return len(value.items) if is_fixed else None
    if isinstance(value, Table) and has_no_other_keys(frame, value):
        return len(value.entries) if value.is_exact or not value.entries else None
    return None


def _has_own_items(series: Series) -> bool:
    if series.kind != "set":
        return series.kind == "list"
    return len({one.key() for one in series.items if type(one) is Constant}) == len(series.items)


def are_same(frame: Frame, left: Value, right: Value) -> bool | None:
    """Answer `is` for objects that the walk has built. One of a loop stands for many."""
    pair = [one for one in (left, right) if type(one) is Instance and not one.is_unseen]
    if not pair or not is_trusted(frame):
        return None
    other = right if pair[0] is left else left
    if len(pair) == 2 or type(other) in (Constant, Class, Function, Series, Table):
        return left is right
    return None


def are_equal(frame: Frame, left: Value, right: Value) -> bool | None:
    """Answer `==` for two lists, tuples or sets of constants."""
    if not (type(left) is Series and type(right) is Series and is_trusted(frame)):
        return None
    sides = [[constant_of(one, UNKNOWN) for one in side.items] for side in (left, right)]
    if left.kind != right.kind or left.rest or right.rest or UNKNOWN in (*sides[0], *sides[1]):
        return None
    return {*sides[0]} == {*sides[1]} if left.kind == "set" else sides[0] == sides[1]


def lacks(frame: Frame, owner: Value, name: str) -> bool:
    """Whether an object surely has no such attribute."""
    if not is_trusted(frame) or type(owner) is not Instance or owner.is_unseen:
        return False
    classes.ensure_constructed(owner)
    name = owner.cls.aliases.get(name, name)
    cls, held = owner.cls, owner.attributes.get(name)
    frame.run.footprint.read(owner, name, held)
    for mark in ("[]", _OPEN):
        frame.run.footprint.read(owner, mark, owner.attributes.get(mark))
    is_placeholder = type(held) is Opaque and held.parent is owner and held.born == owner.born
    return (
        (held is None or is_placeholder)
        and owner.attributes.keys().isdisjoint(("[]", _OPEN))
        and cls.definition is not None
        and not defining_class(cls, name)
        and not defining_class(cls, "__getattr__")
        and all(_is_plain(frame, base, owner) for base in cls.external_bases)
        and not frame.run.models.attribute(frame, cls.definition.node, owner, name)
    )


def lacks_key(frame: Frame, table: Table, key: object) -> bool:
    """The same, asked of the object's `__dict__`."""
    return isinstance(key, str) and table.owner is not None and lacks(frame, table.owner, key)


def _is_plain(frame: Frame, base: str, instance: Instance) -> bool:
    is_known = base == instance.known_base or frame.run.models.is_modelled(base)
    return is_known or base.startswith(_PLAIN_BASES)


def is_as_left(frame: Frame, owner: Instance, name: str) -> bool:
    """Whether an attribute holds what the walk left there, though a method may set it.

    A module's own `forward` may do so between two calls, of which only the first is walked.
    """
    if not is_trusted(frame) or owner.is_unseen:
        return False
    frame.run.footprint.read(owner, _OPEN, owner.attributes.get(_OPEN))
    return _OPEN not in owner.attributes and not (owner.cls.main_method and _is_state(owner, name))


def _is_state(owner: Instance, name: str) -> bool:
    sites = (cls.definition for cls in owner.cls.ancestors if cls.definition is not None)
    return any(
        site.source.syntax.reassigns(site.node, name, owner.cls.main_method) for site in sites
    )


def leave_open(frame: Frame, values: Iterable[Value]) -> None:
    """Note that a library's function, which is not walked, may have changed these objects."""
    for value in values:
        for one in value.options:
            if type(one) is Instance and _OPEN not in one.attributes:
                frame.run.write(one, _OPEN)
                one.attributes[_OPEN] = TRUE


SURELY_BUILT = Fact[bool]("a library's constructor builds it whenever that runs")


def is_surely_reached(frame: Frame) -> bool:
    """Whether a library's constructor gets here without a test that cannot be read."""
    outer: Frame | None = frame
    while outer is not None and is_trusted(outer) and not any(b.doubt for b in outer.blocks):
        if outer.function is not None and outer.function.name.endswith(".__init__"):
            return True
        outer = outer.caller
    return False
