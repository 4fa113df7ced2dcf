"""Settings of the model's own that would keep a call away from a fault."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.syntax.branches import needed_parts, tests_on_way
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.engine.plan.site_edits import SiteText
from dynamolint.engine.report import Edit, Finding, Step, file_of
from dynamolint.project.project import absolute
from dynamolint.project.trees import dotted_name

# `train()` and `eval()` are what a program is for, and no setting of it.
_MODES = ("training", "__name__")


class Switch(NamedTuple):
    name: str
    value: str
    holder: str
    """The function that tests it."""


def switches_of(finding: Finding, syntax_of: Callable[[Path], Syntax | None]) -> Iterator[Switch]:
    """Yield the settings that the tests on a finding's way read, the nearest first."""
    for step in reversed(finding.trace[1:]):
        syntax = None if step.cell else syntax_of(absolute(file_of(step)))
        if syntax is not None:
            at = step.line, len(syntax.positions.lines[step.line - 1].rstrip().partition(" #")[0])
            for test in reversed([*tests_on_way(syntax, syntax.tree, at)]):
                yield from filter(None, (_switch(*part, step) for part in needed_parts(*test)))


def _switch(test: cst.CSTNode, outcome: bool, step: Step) -> Switch | None:
    subject, value = test, str(not outcome)
    if isinstance(test, cst.Comparison):
        subject, link = test.left, test.comparisons[0]
        number = getattr(link.comparator, "value", None)
        if (
            dotted_name(link.comparator) == "None"
            and isinstance(link.operator, cst.IsNot) is outcome
        ):
            value = "None"
        elif number in ("0", "0.0") and isinstance(link.operator, cst.GreaterThan) and outcome:
            value = number
        else:
            return None
    holder, _, name = (dotted_name(subject) or "").rpartition(".")
    is_flag = subject is test or holder  # an argument that is left out is an input, and no setting
    return Switch(name, value, step.name) if name and is_flag and name not in _MODES else None


def ways_to_set(
    switch: Switch, finding: Finding, site: SiteText
) -> Iterator[tuple[str, list[Edit]]]:
    """Yield the calls in a site's file that may take a setting, with the edits that pass it."""
    classes = {step.name.partition(".")[0] for step in finding.trace[1:]}
    named = [(dotted_name(call.func) or "", call) for call in site.calls()]
    giving = [
        one for one in named if any(dotted_name(a.keyword) == switch.name for a in one[1].args)
    ]
    for callee, call in giving or named:
        words = callee.split(".")
        if giving or words[-1] in classes or words[-1].endswith(("Config", "from_pretrained")):
            yield callee, site.with_keyword(call, switch.name, switch.value)
