"""The `with` statement."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.interpreter import (
    assignments,
    expressions,
    special_methods,
    statements,
)
from dynamolint.analysis.joins import join_all
from dynamolint.analysis.library import switches
from dynamolint.analysis.state import Block, Frame
from dynamolint.analysis.values import (
    NONE,
    UNKNOWN,
    Opaque,
    Series,
    Switcher,
    Value,
)


def run_with(frame: Frame, node: cst.With) -> bool:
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
    frame.blocks.append(Block(node))
    continues = statements.run_suite(frame, node.body)
    frame.blocks.pop()
    for expression, manager in reversed(managers):
        for option in manager.options:
            special_methods.call(frame, expression, option, "__exit__", NONE, NONE, NONE)
    if held:
        run.switches = {name: s for name, s in run.switches.items() if name not in held} | {
            name: before[name] for name in held if name in before
        }
    return continues


def _enter(frame: Frame, node: cst.CSTNode, manager: Value) -> Value:
    if isinstance(manager, Opaque) and manager.made_by == "torch.device":
        switches.set_default_device(frame, node)
    if isinstance(manager, Switcher | Series):
        frame.run.switches = {**frame.run.switches, **(manager.switches or {})}
        return (manager.rest if isinstance(manager, Series) else None) or UNKNOWN
    return special_methods.call(frame, node, manager, "__enter__") or manager
