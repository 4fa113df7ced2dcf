"""The `with` statement."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Block, Frame
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.values import NONE, UNKNOWN, Series, Value
from dynamolint.analysis.interpreter import (
    assignments,
    expressions,
    special_methods,
    statements,
)


def run_with(frame: Frame, node: cst.With) -> bool:
    """Run the body under the switches that its managers hold."""
    run = frame.run
    before = run.switches
    managers = []
    for item in node.items:
        manager = expressions.evaluate(frame, item.item)
        managers.append((item.item, manager))
        entered = join_all(_enter(frame, item.item, option) for option in manager.options)
        if item.asname is not None:
            assignments.assign(frame, item.asname.name, entered)
    held = [name for name, switch in run.switches.items() if before.get(name) is not switch]
    depth = len(frame.blocks)
    frame.blocks.append(Block(node))
    continues = statements.run_suite(frame, node.body)
    del frame.blocks[depth]
    for expression, manager in reversed(managers):
        for option in manager.options:
            special_methods.call(frame, expression, option, "__exit__", NONE, NONE, NONE)
    if held:
        run.switches = {name: s for name, s in run.switches.items() if name not in held} | {
            name: before[name] for name in held if name in before
        }
    return continues


def _enter(frame: Frame, node: cst.CSTNode, manager: Value) -> Value:
    if isinstance(manager, Series):
        frame.run.switches = {**frame.run.switches, **(manager.switches or {})}
        return manager.rest or UNKNOWN
    entered = frame.run.models.enter(frame, node, manager)
    return entered or special_methods.call(frame, node, manager, "__enter__") or manager
