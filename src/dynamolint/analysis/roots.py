"""Walking one root, and then whatever it leaves uncalled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import libcst as cst

from dynamolint.analysis.events import AssumedUse, RootEnd, WrapperFate
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    classes,
    module_calls,
    modules,
    statements,
)
from dynamolint.analysis.joins import options_of
from dynamolint.analysis.kinds import (
    defining_class,
    is_dict_subclass,
    is_module_subclass,
    underlying,
)
from dynamolint.analysis.library import compiling
from dynamolint.analysis.outlines import MODULE_BODY
from dynamolint.analysis.plans import Root
from dynamolint.analysis.state import STATEMENT_BUDGET, Entry, Frame, Mode, OutOfBudgetError, Run
from dynamolint.analysis.syntax import TopStatement, statements_of
from dynamolint.analysis.values import (
    TENSOR,
    UNKNOWN,
    Arguments,
    Bound,
    Class,
    Compiled,
    Constant,
    Function,
    Instance,
    Module,
    Transform,
    Value,
)
from dynamolint.project.errors import UsageError, nearest

_MAX_METHOD_CLIMB = 3
_HOOK_WORDS = frozenset({"register_forward_hook", "register_forward_pre_hook"})


def walk_root(run: Run, root: Root) -> None:
    if root.kind == "declared":
        _walk_declared(run, root.name)
        return
    for path in (root.path, *root.companions):
        module = modules.load(run, path)
        if module.source is not None:
            frame = Frame(run, module, module.source, module.scope)
            run.budget, run.extensions = STATEMENT_BUDGET, 0
            if root.kind == "assumed":
                _walk_assumed(frame)
            else:
                _walk_unit(frame, root)


def _walk_unit(frame: Frame, root: Root) -> None:
    run, module = frame.run, frame.module
    if root.name == MODULE_BODY:
        module.is_main = True
        _within_budget(run, partial(statements.run_suite, frame, frame.source.syntax.tree))
        names = [statement.binds[0] for statement in _definitions(module) if statement.guards]
    else:
        names = [root.name]
    for name in names:
        _within_budget(run, partial(_walk_definition, frame, name, root.words))
    _finish(frame, root.words)


def _definitions(module: Module) -> list[TopStatement]:
    assert module.source is not None
    listed = module.source.syntax.top_level.statements
    return [s for s in listed if isinstance(s.node, cst.FunctionDef | cst.ClassDef)]


def _within_budget(run: Run, walk: Callable[[], object]) -> None:
    switches = run.switches
    try:
        walk()
    except OutOfBudgetError:
        run.is_incomplete, run.switches = True, switches
        run.budget = STATEMENT_BUDGET // 10 if run.extensions < 10 else 0
        run.extensions += 1


def _walk_definition(frame: Frame, name: str, words: frozenset[str]) -> None:
    run, source = frame.run, frame.source
    for statement in source.syntax.top_level.binders.get(name, ()):
        node = statement.node
        if not source.syntax.uses(node, words) or (source.path, name) in run.entered:
            continue
        made = len(run.wrappers)
        value = modules.definition(run, frame.module, statement, name)
        run.pending += run.wrappers[made:]
        for option in value.options:
            if isinstance(option, Class):
                _walk_class(frame, node, option, words)
            elif not isinstance(option, Compiled):
                calls.escape(frame, [calls.call(frame, node, option, Arguments.unseen())])


def _walk_class(frame: Frame, node: cst.CSTNode, cls: Class, words: frozenset[str]) -> None:
    run = frame.run
    made = len(run.wrappers)
    instance = classes.unseen(frame, cls)
    classes.ensure_constructed(instance)
    run.pending += run.wrappers[made:]
    run.instances.append(instance)
    _walk_methods(frame, instance, words)


def _methods(cls: Class) -> Iterator[tuple[Class, cst.FunctionDef]]:
    for owner in cls.ancestors:
        if owner.definition is not None and not owner.definition.source.is_foreign:
            assert isinstance(owner.definition.node, cst.ClassDef)
            for node in statements_of(owner.definition.node.body):
                if (
                    isinstance(node, cst.FunctionDef)
                    and defining_class(cls, node.name.value) is owner
                ):
                    yield owner, node


def _walk_methods(frame: Frame, instance: Instance, words: frozenset[str]) -> None:
    """Call the methods that nothing visibly called, if they make or use a compiled object."""
    run = frame.run
    for _ in ("those that compile", "those that use the result"):
        held = {name for name, value in instance.attributes.items() if options_of(value, Compiled)}
        chosen = _methods_leading_to(instance.cls, words | held)
        for owner, node in chosen:
            assert owner.definition is not None
            if (owner.definition.source.path, f"{owner.name}.{node.name.value}") in run.entered:
                continue
            made = len(run.wrappers)
            method = attributes.get(frame, node, instance, node.name.value)
            run.pending += run.wrappers[made:]
            inside = classes.frame_of(run, owner)
            if isinstance(method, Bound) and isinstance(method.function, Compiled):
                method.function.receiver = instance
            elif not isinstance(method, Compiled) and node.name.value != "__init__":
                _within_budget(run, partial(calls.call, inside, node, method, Arguments.unseen()))
            run.entered.add((owner.definition.source.path, f"{owner.name}.{node.name.value}"))


def _methods_leading_to(cls: Class, words: frozenset[str]) -> list[tuple[Class, cst.FunctionDef]]:
    """Return the methods that name one of `words`, or a method that does, callers first."""
    named = {
        node.name.value: (owner, node, owner.definition.source.syntax)
        for owner, node in _methods(cls)
        if owner.definition is not None
    }
    levels: list[list[str]] = []
    wanted = set(words)
    while len(levels) < _MAX_METHOD_CLIMB and (
        found := [
            name
            for name, (_, node, syntax) in named.items()
            if name not in wanted and syntax.uses(node, wanted)
        ]
    ):
        levels.append(found)
        wanted.update(found)
        if "__init__" in found:
            wanted.discard("__init__")
            named.pop("__init__")
            found.remove("__init__")
    return [named[name][:2] for level in reversed(levels) for name in level]


def _finish(frame: Frame, words: frozenset[str]) -> None:
    run = frame.run
    words |= run.sources.project.compile_words
    for instance in run.instances[:] if run.wrappers or words else ():
        _walk_methods(frame, instance, words)
    for wrapper in run.wrappers:
        wrapper.made_in.emit(wrapper.site.node, WrapperFate, wrapper)
    frame.emit(frame.source.syntax.tree, RootEnd)
    _guess_calls(run)


def _guess_calls(run: Run) -> None:
    """Assume that a wrapper is called, unless all its uses are visible and none is a call."""
    run.is_guessing = True
    run.budget = max(run.budget, STATEMENT_BUDGET // 2)
    # A transform goes first, since it may be what calls a wrapper.
    for pending in sorted(run.pending, key=lambda one: not isinstance(one, Transform)):
        is_dead = isinstance(pending, Compiled) and pending.is_unused
        if (
            not pending.is_called
            and not is_dead
            and (run.wrappers or isinstance(pending, Compiled))
        ):
            arguments = Arguments.unseen()
            if isinstance(pending, Compiled) and pending.receiver is not None:
                arguments.positional.append(pending.receiver)
            walk = partial(calls.call, pending.made_in, pending.site.node, pending, arguments)
            _within_budget(run, walk)


def _walk_declared(run: Run, name: str) -> None:
    declared = next(e for e in run.sources.project.settings.entry_points if e.name == name)
    target = _resolve(run, name)
    origin = underlying(target.cls if isinstance(target, Instance) else target)
    site = origin.definition if isinstance(origin, Class) else None
    if isinstance(origin, Function):
        frame, node = Frame(run, origin.module, origin.source, origin.module.scope), origin.node
    elif isinstance(origin, Class) and site is not None:
        frame, node = classes.frame_of(run, origin), site.node  # type: ignore[assignment]
    else:
        raise UsageError(f"the entry point `{name}` is neither a function nor a class")
    keywords = {option: Constant(value) for option, value in declared.options}
    wrapper = compiling.make_wrapper(
        "entry point", keywords, frame, getattr(node, "name", node), target
    )
    _within_budget(run, partial(calls.call, frame, node, wrapper, Arguments.unseen()))


def _resolve(run: Run, name: str) -> Value:
    project = run.sources.project
    parts = name.replace(":", ".").split(".")
    known = {
        dotted: path for path in project.files for dotted in run.sources.imports.module_names(path)
    }
    for split in range(len(parts) - 1, 0, -1):
        dotted = ".".join(parts[:split])
        paths = (
            [known[dotted]]
            if dotted in known
            else run.sources.absolute(dotted, project.root / "-", may_be_script=True)
        )
        module = modules.load(run, paths[0]) if paths else None
        if module is not None and module.source is not None:
            return _member_path(
                Frame(run, module, module.source, module.scope), name, parts[split:]
            )
    hint = nearest(".".join(parts[:-1]), known)
    raise UsageError(
        f"the entry point `{name}` is in no module of the project"
        + (f"; did you mean `{hint}.{parts[-1]}`?" if hint else "")
    )


def _member_path(frame: Frame, name: str, parts: list[str]) -> Value:
    value = modules.member(frame.run, frame.module, parts[0])
    choices = list(frame.source.syntax.top_level.binders)
    for index, part in enumerate(parts):
        if index:
            owner = value.cls if isinstance(value, Instance) else None
            choices = [
                known for cls in (owner.ancestors if owner else ()) for known in cls.attributes
            ]
            tree = frame.source.syntax.tree
            value = attributes.get(frame, tree, value, part) if value and part in choices else None
        if value is None:
            hint = nearest(part, choices)
            raise UsageError(
                f"the entry point `{name}` does not exist"
                + (f"; did you mean `{hint}` in place of `{part}`?" if hint else "")
            )
        value = classes.unseen(frame, value) if isinstance(value, Class) else value
    return value or UNKNOWN


def _walk_assumed(frame: Frame) -> None:
    run = frame.run
    run.is_assuming, run.assumed_source = True, frame.source
    run.eager_calls.clear()
    for statement in _definitions(frame.module):
        _within_budget(run, partial(_assume_definition, frame, statement))
        run.budget = max(run.budget, STATEMENT_BUDGET // 10)
    for hook in run.hooks[:]:
        if not hook.was_traced and hook.made_in.entry is None and hook.site.source is frame.source:
            given = [hook.module, frame.tuple_of(rest=TENSOR), TENSOR][: 2 + (hook.kind != "pre")]
            with run.in_mode(Mode(Entry(hook.site, "hook", None, began=run.tick()))):
                inside = hook.made_in.at(hook.site.node)
                _within_budget(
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
        _walk_methods(frame, classes.unseen(frame, value), _HOOK_WORDS)
        classes.ensure_constructed(classes.unseen(frame, value))
    if run.assumed_entry is None:
        run.assumed_entry = Entry(frame.site(node.name), "assumed", None, run.switches)
    entry = run.assumed_entry
    entry.site, entry.began = frame.site(node.name), run.tick()
    with run.in_mode(Mode(entry)):
        inside = frame.at(node.name)
        if is_dict_subclass(value):
            inside.emit(node.name, AssumedUse, value)
        elif is_module_subclass(value) and defining_class(value, "forward"):
            instance = classes.unseen(frame, value)
            calls.call(inside, node.name, instance, Arguments.unseen())
