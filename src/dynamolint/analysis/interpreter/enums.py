"""Enums, whose members are constants."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, join_all
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Class,
    Constant,
    Descriptor,
    EnumMember,
    Function,
    Lazy,
    Method,
    Opaque,
    Value,
    force,
)
from dynamolint.analysis.interpreter import instances

_FLAGS = frozenset({"enum.Flag", "enum.IntFlag"})
_BASES = _FLAGS | {"enum.Enum", "enum.IntEnum", "enum.StrEnum"}
_PLAIN_BASES = frozenset(
    {"enum.IntEnum", "enum.IntFlag", "enum.StrEnum", "builtins.int", "builtins.str"}
)


def make_members(cls: Class) -> None:
    """If the class is an enum, turn what its body assigned into its members."""
    if _BASES.isdisjoint(cls.external_bases):
        return
    is_plain = not _PLAIN_BASES.isdisjoint(cls.external_bases)
    last: object = 0
    for name, written in cls.attributes.items():
        if name.startswith("_") or isinstance(written, Function | Lazy | Descriptor | Class):
            continue
        is_automatic = isinstance(written, Opaque) and written.made_by == "enum.auto"
        content = _automatic(cls, name, last) if is_automatic else written
        last = constant_of(content, UNKNOWN)
        plain = last if is_plain and isinstance(last, int | str) else None
        member = _member_holding(cls, content) or Constant(EnumMember(cls, name, content, plain))
        cls.attributes[name] = cls.members[name] = member


def _automatic(cls: Class, name: str, last: object) -> Value:
    if defining_class(cls, "_generate_next_value_"):
        return UNKNOWN
    if "enum.StrEnum" in cls.external_bases:
        return Constant(name.lower())
    if not isinstance(last, int):
        return UNKNOWN
    return Constant(last + 1 if _FLAGS.isdisjoint(cls.external_bases) else 1 << last.bit_length())


def _member_holding(cls: Class, content: Value) -> Constant | None:
    if type(content) is Constant:
        for member in cls.members.values():
            assert isinstance(member.value, EnumMember)
            if content.value in (member.value, constant_of(member.value.content, UNKNOWN)):
                return member
    return None


def by_value(cls: Class, content: Value) -> Value:
    """Return what calling an enum gives."""
    others = join_all(cls.members.values()) if _FLAGS.isdisjoint(cls.external_bases) else UNKNOWN
    return join_all(_member_holding(cls, option) or others for option in content.options)


def attribute(frame: Frame, node: cst.CSTNode, member: Constant, name: str) -> Value:
    """Return an attribute of a member."""
    held = member.value
    assert isinstance(held, EnumMember)
    if owner := defining_class(held.cls, name):
        return instances.bind(frame, node, force(owner.attributes[name]), member)
    if name in ("name", "_name_"):
        return Constant(held.name)
    if name in ("value", "_value_"):
        return held.content
    if name == "__class__":
        return held.cls
    return UNKNOWN if held.plain is None else Method(held.content, name)
