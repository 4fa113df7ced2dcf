"""Stretches of traced code in which a graph break raises, even without `fullgraph=True`."""

from __future__ import annotations

from contextlib import AbstractContextManager

from dynamolint.analysis.domain.frames import Frame, Region
from dynamolint.analysis.domain.observations import BreakBan
from dynamolint.analysis.models.torch import stances, switches

_ASKED_FOR = BreakBan("requested-break", "error_on_break", "`error_on_graph_break` is on")


def banning(frame: Frame, ban: BreakBan) -> AbstractContextManager[None]:
    """Walk traced code under a ban."""
    run = frame.run
    region = Region("ban", run.timeline.tick(), ban)
    return run.in_mode(run.mode._replace(regions=(*run.mode.regions, region)))


def ban_at(frame: Frame) -> BreakBan | None:
    """Return the innermost ban that is in force."""
    subjects = (region.subject for region in reversed(frame.run.mode.regions))
    ban = next((one for one in subjects if isinstance(one, BreakBan)), None)
    return ban or (_ASKED_FOR if switches.sure_value(frame, stances.ERROR_ON_BREAK) else None)
