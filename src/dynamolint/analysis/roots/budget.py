"""Going on with the rest of a root when one part of it has taken too many statements."""

from __future__ import annotations

from collections.abc import Callable

from dynamolint.analysis import policy
from dynamolint.analysis.state import OutOfBudgetError, Run


def within_budget(run: Run, walk: Callable[[], object]) -> None:
    switches = run.switches
    try:
        walk()
    except OutOfBudgetError:
        run.is_incomplete, run.switches = True, switches
        run.budget = policy.STATEMENT_BUDGET // 10 if run.extensions < 10 else 0
        run.extensions += 1
