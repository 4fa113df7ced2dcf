"""Calling the methods of an instance that nothing visibly calls."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.values import Bound, Class, Instance, Value
from dynamolint.analysis.domain.wrappers import COMPILES, Compiled
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    classes,
)
from dynamolint.analysis.roots.budget import within_budget
from dynamolint.analysis.syntax.nodes import statements_of


def walk_methods(frame: Frame, instance: Instance, words: frozenset[str]) -> None:
    """Call the methods that nothing visibly called, if they make or use a compiled object."""
    run = frame.run
    for _ in ("those that compile", "those that use the result"):
        held = {name for name, value in instance.attributes.items() if _matters(value)}
        key, known = (instance.cls, words | held), run.sources.answers
        if key not in known:  # a model has hundreds of instances of a few classes
            known[key] = _methods_leading_to(*key)
        for owner, node in known[key]:
            assert owner.definition is not None
            if (
                owner.definition.source.path,
                f"{owner.name}.{node.name.value}",
            ) in run.calls.entered:
                continue
            made = len(run.compiling.wrappers)
            method = attributes.get(frame, node, instance, node.name.value)
            run.compiling.pending += run.compiling.wrappers[made:]
            inside = classes.frame_of(run, owner)
            if isinstance(method, Bound) and isinstance(method.function, Compiled):
                method.function.receiver = instance
            elif not isinstance(method, Compiled) and node.name.value != "__init__":
                within_budget(run, partial(calls.call_unseen, inside, node, method))
            run.calls.entered.add((owner.definition.source.path, f"{owner.name}.{node.name.value}"))


def _matters(value: Value) -> bool:
    return bool(options_of(value, Compiled)) or any(map(COMPILES.of, options_of(value, Instance)))


def _methods_leading_to(cls: Class, words: frozenset[str]) -> list[tuple[Class, cst.FunctionDef]]:
    """Return the methods that name one of `words`, or a method that does, callers first."""
    named = {
        node.name.value: (owner, node, owner.definition.source.syntax)
        for owner, node in _methods(cls)
        if owner.definition is not None
    }
    levels: list[list[str]] = []
    wanted = set(words)
    while len(levels) < policy.METHOD_CLIMB and (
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
