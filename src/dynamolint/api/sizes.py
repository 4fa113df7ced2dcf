"""Where sizes come from, what is checked of them, and how often they make Dynamo compile."""

from dynamolint.analysis.domain.sizes import Size, size_of, sizes_of
from dynamolint.analysis.interpreter.loops import MANY_ROUNDS
from dynamolint.api.guards import follow_checks, is_checked, is_settled
from dynamolint.api.recompiling import (
    changes_often,
    compiled_function,
    exceeds_limit,
    is_turned_off,
    sure_count,
    why_static,
)

__all__ = [
    "MANY_ROUNDS",
    "Size",
    "changes_often",
    "compiled_function",
    "exceeds_limit",
    "follow_checks",
    "is_checked",
    "is_settled",
    "is_turned_off",
    "size_of",
    "sizes_of",
    "sure_count",
    "why_static",
]
