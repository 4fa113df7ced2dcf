"""Compiled objects that are handed to code which is not walked, and so may be called there."""

from __future__ import annotations

from collections.abc import Iterable

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.summaries import repeatably
from dynamolint.analysis.domain.values import Instance, Partial, Series, Table, Value
from dynamolint.analysis.domain.wrappers import Compiled


def escape(frame: Frame, values: Iterable[Value]) -> None:
    """Note that code which is not walked gets these values."""
    run = frame.run
    if run.is_assuming:
        return
    run.footprint.probes[_has_idle_wrappers, None] = None
    if _has_idle_wrappers(frame, None):
        for value in values:
            _escape(frame, value, policy.ESCAPE_DEPTH)


def _has_idle_wrappers(frame: Frame, subject: None) -> bool:
    return not all(one.is_called or one.has_escaped for one in frame.run.compiling.wrappers)


def _escape(frame: Frame, value: Value | None, depth: int) -> None:
    for option in value.options if value else ():
        match option:
            case (Compiled() as wrapper) | Partial(function=Compiled() as wrapper):
                wrapper.has_escaped = True
            case Series() | Table() | Instance() if depth > 1:
                if frame.run.footprint.made(option):
                    _escape_parts(frame, option, depth - 1)
                else:
                    repeatably(frame, _escape_parts, option, depth - 1)


def _escape_parts(frame: Frame, holder: Series | Table | Instance, depth: int) -> None:
    parts: Iterable[Value | None]
    if isinstance(holder, Instance):
        parts = holder.attributes.values() if holder.construct is None else ()
    else:
        listed = holder.items if isinstance(holder, Series) else holder.entries.values()
        parts = (*listed, holder.rest)
    for part in parts:
        _escape(frame, part, depth)
