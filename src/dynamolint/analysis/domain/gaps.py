"""Noting where a walk lost sight of compiled code, so that the report can say so."""

from __future__ import annotations

import sys

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.observations import Gap, GapCause
from dynamolint.analysis.domain.paths import Route, Step, last_stretch, quoted, route_to
from dynamolint.analysis.domain.reports import make_report
from dynamolint.analysis.domain.values import External, Function, Instance, Opaque, Reason
from dynamolint.analysis.syntax.sources import Site

# What these do in compiled code is in the shipped tables.
_DESCRIBED = frozenset(
    {"torch", "numpy", "einops", "einx", *sys.stdlib_module_names, "list", "dict", "str"}
)
# How the call of a method is named that a class of the project has from a base without source.
_INHERITED = ("class.", "object.")
_LOADERS = ("builtins.eval", "pickle.load", "pickle.loads", "torch.load", "torch.hub.load")


def note(frame: Frame, node: cst.CSTNode, cause: GapCause, subject: str = "") -> None:
    """Record a gap at the last line of the project's own code, if a real compile site leads there.

    The subject is the expression that is called, unless one is given.
    """
    run, wrapper = frame.run, frame.entry.wrapper if frame.entry else None
    if wrapper is None or wrapper.site.source.is_foreign:
        return
    if _is_no_model(frame, node, cause) or run.mode.is_only_run:
        return
    is_guess = run.compiling.is_guessing
    inside = frame.source.is_foreign and run.sources.project.library_path(frame.source.path)
    if inside and cause in ("unknown", "choices", "distant"):
        cause, subject = "inside", f"{inside.as_posix()}:{frame.site(node).place.line}"

    def deliver(route: Route) -> None:
        inside = (step for step in reversed(last_stretch(route)) if step.function is not None)
        step = next((one for one in inside if not one.site.source.is_foreign), None)
        site = step.site if step else wrapper.site
        owner = step.function.name.partition(".")[0] if step and step.function else ""
        key = (site, cause, subject, wrapper.site, is_guess)
        if key not in run.gaps:
            callee = getattr(site.node, "func", None) if site is not wrapper.site else None
            named = subject or (quoted(Site(site.source, callee)) if callee else "")
            run.gaps[key] = Gap(site.place, cause, named, wrapper.site.place, is_guess, owner)

    if frame.function is None or frame.source.is_foreign:
        make_report(run, (cause, subject), deliver, route_to(frame, node))
    else:  # its place does not depend on the caller, so a replay has nothing to add
        deliver((Step(frame.site(node), frame.function, frame.entry, ()),))


def _is_no_model(frame: Frame, node: cst.CSTNode, cause: GapCause) -> bool:
    """Whether the options that are known show a callee to be a callback or an activation."""
    callee = frame.values.get(id(getattr(node, "func", None)))
    instances = options_of(callee, Instance)
    if cause == "choices":
        return bool(instances) and not any(one.cls.holds or one.cls.definition for one in instances)
    is_function = bool(options_of(callee, Function) or options_of(callee, External))
    return cause == "unknown" and is_function and not instances


def is_unread(name: str) -> bool:
    """Whether a dotted name is in a package of which nothing is known."""
    return name.partition(".")[0] not in _DESCRIBED and name[:1].isidentifier()


def note_call_of(frame: Frame, node: cst.CSTNode, callee: Opaque) -> None:
    """Record the call of an unknown object, unless it is a mere method of an unknown value."""
    if frame.entry is None or frame.entry.wrapper is None:
        return
    is_member = isinstance(callee.parent, Opaque) and callee.name != "[]"
    match callee.reason:
        case Reason("unread", maker) if maker.startswith(_INHERITED) or (
            maker in _LOADERS and not is_member
        ):
            note(frame, node, "unknown")
        case Reason("unread", maker):
            # What compiled code has just made is a result, and not a part of the model.
            if is_unread(maker) and callee.origin.born < frame.entry.began:
                note(frame, node, "unread", maker.partition("(")[0])
        case Reason("merge"):
            note(frame, node, "choices")
        case Reason("limit", function) if not is_member:
            note(frame, node, "distant", function)
        case _ if not is_member and (callee.parent is None or _is_part(callee)):
            note(frame, node, "unknown")


def _is_part(callee: Opaque) -> bool:
    owner = callee.parent
    is_own = isinstance(owner, Instance) and not owner.cls.name.startswith("inspect.")
    return callee.name == "[]" or is_own
