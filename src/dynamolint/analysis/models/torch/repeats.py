"""The limit on a costly compiled call that nested loops and their callers reach again and again."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.values import Function, Instance, Value
from dynamolint.analysis.domain.wrappers import Compiled


def traced_within_limit(
    inside: Frame, node: cst.CSTNode, wrapper: Compiled, trace: Callable[[], Value]
) -> Value:
    """Trace a call. Past the limit, report that, and let the earlier results stand for it."""
    run = inside.run
    results = run.compiling.costly_calls.setdefault((id(node), inside.entry, wrapper), [])
    if len(results) >= policy.COSTLY_CALLS:
        gaps.note(inside, node, "repeated", _name_of(wrapper))
        return join_all(results)
    left = run.budget.left
    result = trace()
    if left - run.budget.left > policy.COSTLY_STATEMENTS and inside.entry and inside.entry.loops:
        results.append(result)
    return result


def _name_of(wrapper: Compiled) -> str:
    targets = (underlying(one) for one in wrapper.target.options)
    known = (one for one in targets if isinstance(one, Function | Instance))
    return next((one.cls.name if isinstance(one, Instance) else one.name for one in known), "")
