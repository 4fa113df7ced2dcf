"""Walking an entry point that the settings name."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    Function,
    Instance,
    Switch,
    Value,
)
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    classes,
    modules,
)
from dynamolint.analysis.models.torch import compiling
from dynamolint.analysis.roots.budget import within_budget
from dynamolint.project.errors import UsageError, nearest


def walk_declared(run: Run, name: str, inherited: Mapping[str, object]) -> None:
    """Compile and call what a dotted name stands for, under the options and flags of a site."""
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
    given = {key: Constant(value) for key, value in (*inherited.items(), *declared.options)}
    keywords = {key: value for key, value in given.items() if key in compiling.COMPILE_OPTIONS}
    flags = {key: Switch(given[key], frame.site(node)) for key in given.keys() - keywords.keys()}
    run.switches = {**run.switches, **flags}
    wrapper = compiling.make_wrapper(
        "entry point", keywords, frame, getattr(node, "name", node), target
    )
    within_budget(run, partial(calls.call, frame, node, wrapper, Arguments.unseen()))


def _resolve(run: Run, name: str) -> Value:
    project = run.sources.project
    parts = name.replace(":", ".").split(".")
    imports = run.sources.imports
    for split in range(len(parts) - 1, 0, -1):
        dotted = ".".join(parts[:split])
        paths = (
            [own]
            if (own := imports.own_module(dotted))
            else run.sources.absolute(dotted, project.root / "-", may_be_script=True)
        )
        module = modules.load(run, paths[0]) if paths else None
        if module is not None and module.source is not None:
            return _member_path(
                Frame(run, module, module.source, module.scope), name, parts[split:]
            )
    hint = nearest(".".join(parts[:-1]), imports.own_by_name)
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
