"""Walking the modules, hooks and dict subclasses of a file as if they were compiled."""

from __future__ import annotations

from functools import partial

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.events import AssumedUse
from dynamolint.analysis.domain.frames import Entry, Frame, Mode
from dynamolint.analysis.domain.kinds import defining_class, is_dict_subclass
from dynamolint.analysis.domain.tensors import TENSOR
from dynamolint.analysis.domain.values import Arguments, Class
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.interpreter import calls, classes, modules
from dynamolint.analysis.models.torch import module_calls
from dynamolint.analysis.roots.budget import within_budget
from dynamolint.analysis.roots.methods import walk_methods
from dynamolint.analysis.syntax.top_level import TopStatement

_HOOK_WORDS = frozenset({"register_forward_hook", "register_forward_pre_hook"})


def walk_assumed(frame: Frame) -> None:
    """Walk the definitions of one file."""
    run = frame.run
    run.compiling.assumed_source = frame.source
    # What the other files of a batch have used up must not count against this one.
    run.calls.walks.clear()
    run.calls.spent.clear()
    for statement in frame.source.syntax.top_level.definitions:
        within_budget(run, partial(_assume_definition, frame, statement))
        run.budget.left = max(run.budget.left, policy.EXTENSION)
    for hook in run.compiling.hooks[:]:
        if not hook.was_traced and hook.made_in.entry is None and hook.site.source is frame.source:
            given = [hook.module, frame.tuple_of(rest=TENSOR), TENSOR][: 2 + (hook.kind != "pre")]
            with run.in_mode(Mode(Entry(hook.site, "hook", None, began=run.timeline.tick()))):
                inside = hook.made_in.at(hook.site.node)
                within_budget(
                    run, partial(module_calls.run_hook, inside, hook.site.node, hook, given)
                )


def _assume_definition(frame: Frame, statement: TopStatement) -> None:
    run, node = frame.run, statement.node
    assert isinstance(node, cst.FunctionDef | cst.ClassDef)
    registers_hook = frame.source.syntax.uses(node, _HOOK_WORDS)
    if isinstance(node, cst.FunctionDef) and not registers_hook:
        return
    if isinstance(node, cst.ClassDef) and not node.bases and not registers_hook:
        return
    value = modules.definition(run, frame.module, statement, node.name.value)
    if not isinstance(value, Class):
        calls.call(frame, node, value, Arguments.unseen())
        return
    if registers_hook:
        walk_methods(frame, classes.unseen(frame, value), _HOOK_WORDS)
        classes.ensure_constructed(classes.unseen(frame, value))
    if run.compiling.assumed_entry is None:
        run.compiling.assumed_entry = Entry(frame.site(node.name), "assumed", None)
    entry = run.compiling.assumed_entry
    entry.site, entry.began = frame.site(node.name), run.timeline.tick()
    with run.in_mode(Mode(entry)):
        inside = frame.at(node.name)
        if is_dict_subclass(value):
            inside.emit(node.name, AssumedUse, value)
        elif value.base == MODULE and defining_class(value, "forward"):
            instance = classes.unseen(frame, value)
            calls.call(inside, node.name, instance, Arguments.unseen())
