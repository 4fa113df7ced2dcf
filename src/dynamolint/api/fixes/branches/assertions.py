"""A check that raises, rewritten as an assertion that stays in the graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import libcst as cst

from dynamolint.analysis.domain.joins import number_kind
from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.api.fixes.branches.conditions import (
    Condition,
    Conditions,
    Joined,
    OfData,
    Plain,
    split,
)
from dynamolint.api.fixes.branches.messages import literal_message, only_reports
from dynamolint.api.fixes.editor import Editor, require
from dynamolint.api.fixes.expressions import COMPARISONS, Expressions
from dynamolint.project.trees import dotted_name

_OPPOSITES = dict(zip(COMPARISONS, (">=", ">", "<=", "<", "!=", "=="), strict=True))
_RAISES = "raises RuntimeError with a fixed message"


def assert_in_graph(statement: cst.CSTNode, expressions: Expressions) -> Rewrite:
    """Rewrite an `assert`, or an `if` that only raises, on tensors."""
    require(isinstance(statement, cst.If | cst.Assert))
    assert isinstance(statement, cst.If | cst.Assert)
    editor, conditions = expressions.editor, Conditions(expressions, converts=True)
    message, raising = _failure(statement, expressions)
    is_assert = isinstance(statement, cst.Assert)
    fails = conditions.read(statement.test, is_negated=is_assert)
    require(any(node is expressions.context.node for node in conditions.cured))

    def check(test: OfData) -> str:
        holds = test.text if test.is_negated else f"{test.operand}.logical_not()"
        if isinstance(statement, cst.Assert):
            return f"assert {holds}" + f", {message}" * (statement.msg is not None)
        return f"{editor.module('torch')}._assert_async({holds}, {message})"

    lines = list(_checks(fails, check, raising, conditions, editor))
    title = "assert in the graph" if is_assert else "use `torch._assert_async`"
    title += f", which {' and '.join([_RAISES, *conditions.changes])}"
    changes = {statement: editor.statements(statement, lines)}
    return editor.rewrite(title, changes, is_safe=False, since="2.1")


def _checks(
    fails: Condition,
    check: Callable[[OfData], str],
    raising: Callable[[Plain], list[str]],
    conditions: Conditions,
    editor: Editor,
) -> Iterator[str]:
    """Yield the lines that fail under a condition, and test its parts in the same order."""
    if isinstance(fails, Plain):
        yield from raising(fails)
    elif isinstance(fails, Joined) and not fails.needs_both:
        for side in (fails.left, fails.right):
            yield from _checks(side, check, raising, conditions, editor)
    elif parts := split(fails, needs_both=True):
        yield f"if {parts[0].text}:"
        for line in _checks(parts[1], check, raising, conditions, editor):
            yield editor.indent_unit + line
    else:
        yield check(conditions.as_one(fails))


def _failure(
    statement: cst.If | cst.Assert, expressions: Expressions
) -> tuple[str, Callable[[Plain], list[str]]]:
    """Return a check's message as a literal, and what makes the lines for a plain test."""
    editor = expressions.editor
    if isinstance(statement, cst.Assert):
        require(not editor.is_caught("AssertionError"))
        message = literal_message(statement.msg, "assertion failed", editor)
        ending = f", {message}" * (statement.msg is not None)
        return message, lambda fails: [f"assert {fails.opposite}{ending}"]
    require(not expressions.is_in_try)
    *before, raised = body = list(statements_of(statement.body))
    error = raised.exc if isinstance(raised, cst.Raise) else None
    require(error and statement.orelse is None)
    require(
        all(
            expressions.is_local_to(one, statement) or only_reports(one, expressions)
            for one in before
        )
    )
    require(not editor.is_caught(dotted_name(getattr(error, "func", error))))
    given = error.args[0].value if isinstance(error, cst.Call) and error.args else None
    for one in reversed(before):
        if isinstance(one, cst.Assign) and dotted_name(one.targets[0].target) == dotted_name(given):
            given = one.value
    lines = [editor.indent_unit + editor.text(one) for one in body]
    return literal_message(given, "check failed", editor), lambda fails: [
        f"if {fails.text}:",
        *lines,
    ]


def check_symbol(statement: cst.CSTNode, expressions: Expressions) -> Rewrite:
    """Rewrite such a check of a number that is already in the graph, as `torch._check`."""
    require(isinstance(statement, cst.If | cst.Assert))
    assert isinstance(statement, cst.If | cst.Assert)
    editor, test = expressions.editor, expressions.context.node
    is_negated = isinstance(statement.test, cst.UnaryOperation) and (
        isinstance(statement.test.operator, cst.Not) and statement.test.expression is test
    )
    require(is_negated or statement.test is test)
    require(isinstance(test, cst.Comparison) and len(test.comparisons) == 1)
    assert isinstance(test, cst.Comparison)
    sign, sides = test.comparisons[0].operator, (test.left, test.comparisons[0].comparator)
    kinds = {number_kind(expressions.value(side)) for side in sides}
    require(isinstance(sign, COMPARISONS) and None not in kinds)
    # Beside a NumPy number the comparison is no bool, which `torch._check` refuses.
    require(all(editor.kinds(side) <= {"int", "float", "number", "tensor"} for side in sides))
    holds = editor.text(test)
    if is_negated == isinstance(statement, cst.Assert):
        require(kinds == {"int"})  # NaN fails a comparison and its opposite alike
        holds = f" {_OPPOSITES[type(sign)]} ".join(map(editor.operand, sides))
    message, _ = _failure(statement, expressions)
    line = f"{editor.module('torch')}._check({holds}, lambda: {message})"
    changes = {statement: editor.statements(statement, [line])}
    return editor.rewrite(
        f"use `torch._check`, which {_RAISES}", changes, is_safe=False, since="2.10"
    )
