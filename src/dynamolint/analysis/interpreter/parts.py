"""The parts of a model, as a loop picks them out and puts them back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import join, join_all
from dynamolint.analysis.domain.values import Instance, Opaque, Series, Table, Value, Wrapper
from dynamolint.analysis.syntax.nodes import assigned_targets
from dynamolint.project.trees import dotted_name, walk


def told_apart(frame: Frame, node: cst.CSTNode, element: Value) -> list[Value]:
    """Return the items of a loop that tests or patches each, so that none is taken for another."""
    rows = [
        (pair[:-1], one)
        for option in element.options
        for pair in [option.items if isinstance(option, Series) and option.rest is None else []]
        for one in (pair[-1] if pair else option).options
    ]
    if len(rows) < 2 or not any(one.known_base for _, one in rows):
        return []
    may_compile = frame.source.syntax.may_compile(node)
    is_patching = not may_compile and _patches_items(frame, node)
    is_in_bulk = frame.run.timeline.is_earlier or frame.run.is_assuming
    if not is_patching and ((is_in_bulk and not may_compile) or not _has_test(node)):
        return []
    groups: dict[Hashable, list[Value]] = defaultdict(list)
    for labels, one in rows:
        kind = one.cls if type(one) is Instance and not is_patching else one
        item = frame.tuple_of(*labels, one) if labels else one
        groups[kind, *(label.key() for label in labels)].append(item)
    return list(map(join_all, groups.values()))


def _has_test(node: cst.CSTNode) -> bool:
    return any(isinstance(part, cst.If | cst.IfExp | cst.CompIf) for part in walk(node))


def _patches_items(frame: Frame, node: cst.CSTNode) -> bool:
    if not isinstance(node, cst.For):
        return False
    own = frame.source.syntax.identifiers(node.target)
    targets = (target for part in walk(node.body) for target in assigned_targets(part))
    return any(isinstance(t, cst.Attribute) and dotted_name(t.value) in own for t in targets)


def put_back(frame: Frame, holder: Value, value: Value) -> bool:
    """Store a part, or a wrapper of it, where that part is now. Return whether it was there.

    This stands for a store under a name or an index that is not known.
    """
    wanted = _unwrapped(value)
    if not wanted:
        return False
    is_found = False

    def updated(old: Value) -> Value:
        nonlocal is_found
        is_same = not wanted.isdisjoint(_unwrapped(old))
        is_found |= is_same
        return join(old, value) if is_same else old

    if isinstance(holder, Instance):
        frame.run.change(holder)
        holder.attributes.update({name: updated(old) for name, old in holder.attributes.items()})
        holder = holder.contents or holder
    if isinstance(holder, Series | Table):
        frame.run.change(holder)
        holder.rest = holder.rest and updated(holder.rest)
        if isinstance(holder, Series):
            holder.items = list(map(updated, holder.items))
        else:
            holder.entries.update({key: updated(old) for key, old in holder.entries.items()})
    return is_found


def _unwrapped(value: Value) -> set[Value]:
    found: set[Value] = set()
    for option in value.options:
        match option:
            case Wrapper(inner=inner) | Opaque(wraps=inner) if inner is not None:
                found |= _unwrapped(inner)
            case Instance() if option.known_base:
                found.add(option)
    return found
