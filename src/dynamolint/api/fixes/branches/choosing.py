"""The first fix that suits the test that a fault is part of."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import libcst as cst

from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.api.context import Context
from dynamolint.api.fixes.branches.assertions import assert_in_graph, check_symbol
from dynamolint.api.fixes.branches.choices import choose_in_graph
from dynamolint.api.fixes.branches.shortcuts import drop_guard, skip_report
from dynamolint.api.fixes.editor import CannotFixError, Editor
from dynamolint.api.fixes.expressions import Expressions
from dynamolint.api.usage import decided_by


def without_branch(context: Context, editor: Editor) -> Rewrite:
    """Rewrite the test that the present node is part of, so that Python need not see the data."""
    statement = decided_by(context.node, context)
    if statement is None:
        raise CannotFixError

    def attempt(fix: Callable[[cst.CSTNode, Expressions], Rewrite], own: Editor) -> Rewrite:
        return fix(statement, Expressions(context, own))

    fixes = (skip_report, drop_guard, assert_in_graph, check_symbol, choose_in_graph)
    return editor.first_of(*(partial(attempt, fix) for fix in fixes))
