"""Going on with the rest of a root when one part of it has taken too many statements."""

from __future__ import annotations

from collections.abc import Callable

from dynamolint.analysis import policy
from dynamolint.analysis.domain.run import OutOfBudgetError, Run


def within_budget(run: Run, walk: Callable[[], object]) -> None:
    """Walk one part, and note it if the budget ends that early."""
    switches = run.switches
    try:
        walk()
    except OutOfBudgetError:
        budget = run.budget
        budget.was_exceeded, run.switches = True, switches
        budget.left = policy.EXTENSION if budget.extensions < policy.EXTENSIONS else 0
        budget.extensions += 1
