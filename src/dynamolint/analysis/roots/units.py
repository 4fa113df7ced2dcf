"""Walking a function, a class or a module body, and then whatever it leaves uncalled."""

from __future__ import annotations

from functools import partial

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.events import WrapperFate
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import Arguments, Class
from dynamolint.analysis.domain.wrappers import Compiled, Transform
from dynamolint.analysis.interpreter import (
    calls,
    classes,
    import_effects,
    modules,
    statements,
)
from dynamolint.analysis.planning.plans import Root
from dynamolint.analysis.roots.budget import within_budget
from dynamolint.analysis.roots.methods import walk_methods
from dynamolint.analysis.syntax.outlines import MODULE_BODY
from dynamolint.analysis.syntax.root_words import root_words


def walk_unit(frame: Frame, root: Root) -> None:
    """Walk one unit of a file."""
    run, module = frame.run, frame.module
    run.calls.onward, run.calls.commands = root.onward, root.commands
    if root.name == MODULE_BODY:
        module.is_main = True
        # Loading has run these ahead of their turn.
        run.switches = {
            name: switch
            for name, switch in run.switches.items()
            if switch.site.source is not frame.source or name in dict(root.flags)
        }
        within_budget(run, partial(statements.run_suite, frame, frame.source.syntax.tree))
        names = [
            statement.binds[0]
            for statement in frame.source.syntax.top_level.definitions
            if statement.guards
        ]
    else:
        for statement in frame.source.syntax.top_level.imports:
            modules.run_switches_of_imported(frame, statement.node)
        names = [root.name]
    for name in names:
        within_budget(run, partial(_walk_definition, frame, name, root.words))
    _finish(frame, root.words)


def _walk_definition(frame: Frame, name: str, words: frozenset[str]) -> None:
    run, source = frame.run, frame.source
    for statement in source.syntax.top_level.binders.get(name, ()):
        node = statement.node
        if not source.syntax.uses(node, words) or (source.path, name) in run.calls.entered:
            continue
        made = len(run.compiling.wrappers)
        value = modules.definition(run, frame.module, statement, name)
        run.compiling.pending += run.compiling.wrappers[made:]
        import_effects.change_imported(run, frame.module)
        for option in value.options:
            if isinstance(option, Class):
                _walk_class(frame, node, option, words)
            elif not isinstance(option, Compiled):
                run.models.escape(frame, [calls.call_unseen(frame, node, option)])


def _walk_class(frame: Frame, node: cst.CSTNode, cls: Class, words: frozenset[str]) -> None:
    run = frame.run
    made = len(run.compiling.wrappers)
    instance = classes.unseen(frame, cls)
    classes.ensure_constructed(instance)
    run.compiling.pending += run.compiling.wrappers[made:]
    run.imports.instances.append(instance)
    walk_methods(frame, instance, words)


def _finish(frame: Frame, words: frozenset[str]) -> None:
    run = frame.run
    frame.blocks.clear()
    words |= run.sources.project.compile_words | root_words()
    for instance in run.imports.instances[:] if run.compiling.wrappers or words else ():
        walk_methods(frame, instance, words)
    for wrapper in run.compiling.wrappers:
        wrapper.made_in.emit(wrapper.site.node, WrapperFate, wrapper)
    _guess_calls(run)


def _guess_calls(run: Run) -> None:
    """Assume that a wrapper is called, unless all its uses are visible and none is a call."""
    run.compiling.is_guessing = True
    run.budget.left = max(run.budget.left, policy.STATEMENT_BUDGET // 2)
    # A transform goes first, since it may be what calls a wrapper.
    for pending in sorted(run.compiling.pending, key=lambda one: not isinstance(one, Transform)):
        is_dead = isinstance(pending, Compiled) and pending.is_unused
        if (
            not pending.is_called
            and not is_dead
            and (run.compiling.wrappers or isinstance(pending, Compiled))
        ):
            arguments = Arguments.unseen()
            if isinstance(pending, Compiled) and pending.receiver is not None:
                arguments.positional.append(pending.receiver)
            walk = partial(calls.call, pending.made_in, pending.site.node, pending, arguments)
            within_budget(run, walk)
