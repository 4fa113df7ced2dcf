"""Assignments of every shape."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_none, join, join_all, widened
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Loop,
    Mutable,
    Opaque,
    Scalar,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import (
    attributes,
    containers,
    expressions,
    names,
    operators,
    type_hints,
)
from dynamolint.project.trees import dotted_name, walk


def run_assign(frame: Frame, node: cst.Assign) -> bool:
    """Run `a = b`."""
    value = expressions.evaluate(frame, node.value)
    for target in node.targets:
        is_update = type(node.value) is cst.BinaryOperation and _reads(node.value, target.target)
        assign(frame, target.target, value, is_update=is_update)
    return True


def _reads(expression: cst.CSTNode, target: cst.BaseExpression) -> bool:
    name = dotted_name(target)
    if name is not None:
        return any(dotted_name(part) == name for part in walk(expression))
    return any(type(part) is type(target) and part.deep_equals(target) for part in walk(expression))


def run_annotated(frame: Frame, node: cst.AnnAssign) -> bool:
    """Run `a: T = b`, where the annotation fills in what is unknown."""
    owner = frame.scope.owner
    if owner is not None and isinstance(node.target, cst.Name):
        owner.annotations[node.target.value] = node.annotation.annotation
    if node.value is None:
        return True
    value = expressions.evaluate(frame, node.value)
    if owner is None:
        value = type_hints.refined(frame, value, node.annotation)
        if (
            frame.run.timeline.is_earlier
            and isinstance(node.target, cst.Attribute)
            and is_none(value)
        ):
            # Unseen code may have filled the place that this constructor leaves empty.
            value = join(value, type_hints.promised(frame, node.annotation.annotation))
    assign(frame, node.target, value)
    return True


def run_augmented(frame: Frame, node: cst.AugAssign) -> bool:
    """Run `a += b` and its kin."""
    if isinstance(node.target, cst.Subscript):
        old = containers.subscript(frame, node.target, is_update=True)
    else:
        old = expressions.evaluate(frame, node.target)
    change = expressions.evaluate(frame, node.value)
    if isinstance(old, Series) and old.kind == "list" and isinstance(node.operator, cst.AddAssign):
        containers.call_method(frame, node, old, "extend", [change])
    elif isinstance(old, Table) and isinstance(node.operator, cst.BitOrAssign):
        containers.call_method(frame, node, old, "update", [change])
    else:
        value = operators.binary(frame, node, old, change)
        if not isinstance(node.target, cst.Subscript):
            value = frame.run.models.updated(frame, node, old, value)
        assign(frame, node.target, value, is_update=True, is_evaluated=True)
    return True


def assign(
    frame: Frame,
    target: cst.BaseExpression,
    value: Value,
    *,
    is_update: bool = False,
    is_evaluated: bool = False,
) -> None:
    """Bind a target. With `is_evaluated`, its owner has been read already, as in `+=`."""
    if type(target) is cst.Name:
        if value is UNKNOWN or type(value) is Opaque:
            guess = frame.run.models.guess_variable(frame, target.value) if frame.entry else None
            value = guess or (frame.unknown() if value is UNKNOWN else value)
        if is_update and (loop := _loop_counting(frame, target.value)):
            loop.counters.add(target.value)
        names.store(frame, target, value, is_update=is_update)
    elif type(target) is cst.Tuple or type(target) is cst.List:
        _unpack(frame, target, value)
    elif type(target) is cst.Attribute or type(target) is cst.Subscript:
        known = frame.values.get(id(target.value)) if is_evaluated else None
        owner = known or expressions.evaluate(frame, target.value)
        value = _updated_in_loop(frame, owner, value) if is_update else value
        if type(target) is cst.Attribute:
            attributes.store(frame, target, owner, target.attr.value, value, is_update=is_update)
        elif type(target) is cst.Subscript:
            index = containers.index_of(frame, containers.indices(frame, target))
            containers.store(frame, target, owner, index, value, is_update=is_update)


def _updated_in_loop(frame: Frame, owner: Value, value: Value) -> Value:
    """A number in an object that outlives an eager loop differs in each of its rounds."""
    number = widened(value)
    if isinstance(number, Scalar) and isinstance(owner, Mutable) and frame.entry is None:
        loop = frame.run.innermost_loop()
        if loop is not None and _is_in_each_round(frame, loop):
            frame.run.footprint.lose_track(loop.began)
            return replace(number, varies=loop) if owner.born < loop.began else value
    return value


def _loop_counting(frame: Frame, name: str) -> Loop | None:
    """Return the eager loop of which each round updates this variable here."""
    loops = frame.run.timeline.loops
    if not loops or frame.entry is not None or not _is_in_each_round(frame, loops[-1]):
        return None
    is_local = frame.facts is not None and name in frame.facts.local_names
    return None if is_local and frame.scope is not loops[-1].scope else loops[-1]


def _is_in_each_round(frame: Frame, loop: Loop) -> bool:
    return loop.round_began == frame.run.timeline.branch_began


def _unpack(frame: Frame, target: cst.Tuple | cst.List, value: Value) -> None:
    count = len(target.elements)
    given = [option for option in value.options if not is_none(option)]
    choices = [containers.iterate(frame, target, option) for option in given]
    stars = [i for i, part in enumerate(target.elements) if type(part) is cst.StarredElement]
    fitting = [s for s in choices if stars or s.rest is not None or len(s.items) == count]
    for position, part in enumerate(target.elements):
        if position in stars and fitting and all(series.rest is None for series in fitting):
            end = position + 1 - count or None
            item = join_all(frame.list_of(*series.items[position:end]) for series in fitting)
        elif position in stars:
            item = frame.list_of(rest=join_all(map(containers.element, fitting)))
        else:
            index = position - count if stars and position > stars[0] else position
            item = join_all(containers.item_at(series, index) for series in fitting)
        assign(frame, part.value, item)
