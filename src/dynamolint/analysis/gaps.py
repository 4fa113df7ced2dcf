"""Noting where a walk lost sight of compiled code, so that the report can say so."""

from __future__ import annotations

import sys

import libcst as cst

from dynamolint.analysis.observations import Gap, GapCause
from dynamolint.analysis.provenance import frames_outward, quoted
from dynamolint.analysis.sources import Site
from dynamolint.analysis.state import Frame
from dynamolint.analysis.values import Instance, Opaque, Value

# What these do in compiled code is in the shipped tables.
_DESCRIBED = frozenset(
    {"torch", "numpy", "einops", "einx", *sys.stdlib_module_names, "list", "dict", "str"}
)
# How the call of a method is named that a class of the project has from a base without source.
_INHERITED = ("class.", "object.")


def note(frame: Frame, node: cst.CSTNode, cause: GapCause, subject: str = "") -> None:
    """Record a gap at the last line of the project's own code, if a real compile site leads there.

    The subject is the expression that is called, unless one is given.
    """
    wrapper = frame.entry.wrapper if frame.entry else None
    if wrapper is None or wrapper.site.source.is_foreign:
        return
    inside = (f.site(at) for f, at in frames_outward(frame, node) if f.function is not None)
    site = next((one for one in inside if not one.source.is_foreign), wrapper.site)
    key = (id(site.node), cause, subject, wrapper.site, frame.run.is_guessing)
    if key not in frame.run.gaps:
        callee = getattr(site.node, "func", None) if site is not wrapper.site else None
        subject = subject or (quoted(Site(site.source, callee)) if callee else "")
        frame.run.gaps[key] = Gap(
            site.place, cause, subject, wrapper.site.place, frame.run.is_guessing
        )


def is_unread(name: str) -> bool:
    """Whether a dotted name is in a package of which nothing is known."""
    return name.partition(".")[0] not in _DESCRIBED and name[:1].isidentifier()


def note_call_of(frame: Frame, node: cst.CSTNode, callee: Opaque) -> None:
    """Record the call of an unknown object, unless it is a mere method of an unknown value."""
    if frame.entry is None or frame.entry.wrapper is None:
        return
    origin: Value = callee
    while isinstance(origin, Opaque) and not origin.made_by and origin.parent is not None:
        origin = origin.parent
    maker = origin.made_by if isinstance(origin, Opaque) else ""
    is_member = isinstance(callee.parent, Opaque) and callee.name != "[]"
    if maker.startswith(_INHERITED):
        note(frame, node, "unknown")
    elif maker:
        # What compiled code has just made is a result, and not a part of the model.
        if is_unread(maker) and isinstance(origin, Opaque) and origin.born < frame.entry.began:
            note(frame, node, "unread", maker.partition("(")[0])
    elif not is_member and (callee.parent is None or _is_part(callee)):
        note(frame, node, "unknown")


def _is_part(callee: Opaque) -> bool:
    return callee.name == "[]" or isinstance(callee.parent, Instance)
