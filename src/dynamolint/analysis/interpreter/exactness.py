"""What a library's code may take for granted about the objects that the walk has built.

The user's objects are changed from many places, some of them not walked, so the user's code is
never ruled out by what a dict or an object lacks. A library builds its own from the arguments.
"""

from __future__ import annotations

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.values import Instance, Opaque, Series, Table, Value
from dynamolint.analysis.interpreter import classes

# These bases give an instance no attribute that their models do not know of.
_PLAIN_BASES = ("abc.", "typing.", "builtins.object")


def is_trusted(frame: Frame) -> bool:
    """Whether this is a library's code, on the way from the user's own."""
    return frame.source.is_foreign and not frame.run.is_assuming


def has_no_other_keys(frame: Frame, table: Table) -> bool:
    """Whether a dict lacks every key that is not among its entries."""
    if table.is_keywords and table.is_exact:
        return True
    return is_trusted(frame) and table.rest is None and table.owner is None


def length(frame: Frame, value: Value) -> int | None:
    """Return the length of a tuple, a list or a dict, if it is sure."""
    if isinstance(value, Series) and value.rest is None:
        is_fixed = value.kind == "tuple" or (value.kind == "list" and is_trusted(frame))
        return len(value.items) if is_fixed else None
    if isinstance(value, Table) and has_no_other_keys(frame, value):
        return len(value.entries) if value.is_exact or not value.entries else None
    return None


def lacks(frame: Frame, owner: Value, name: str) -> bool:
    """Whether an object surely has no such attribute."""
    if not is_trusted(frame) or type(owner) is not Instance or owner.is_unseen:
        return False
    classes.ensure_constructed(owner)
    cls, held = owner.cls, owner.attributes.get(name)
    frame.run.footprint.read(owner, name, held)
    frame.run.footprint.read(owner, "[]", owner.attributes.get("[]"))
    is_placeholder = type(held) is Opaque and held.parent is owner and held.born == owner.born
    return (
        (held is None or is_placeholder)
        and "[]" not in owner.attributes
        and cls.definition is not None
        and not defining_class(cls, name)
        and not defining_class(cls, "__getattr__")
        and all(_is_plain(base, owner) for base in cls.external_bases)
        and not frame.run.models.attribute(frame, cls.definition.node, owner, name)
    )


def _is_plain(base: str, instance: Instance) -> bool:
    return base.startswith(_PLAIN_BASES) or base == instance.known_base
