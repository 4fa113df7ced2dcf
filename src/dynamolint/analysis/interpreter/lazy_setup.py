"""Tests that guard the filling of a cache, which eager code may have done already."""

from __future__ import annotations

from collections import Counter

import libcst as cst

from dynamolint.analysis.domain.frames import Doubt, Frame
from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.kinds import defining_class, underlying
from dynamolint.analysis.domain.values import (
    BOOL,
    Data,
    Function,
    Instance,
    Scalar,
    Series,
    Table,
    Value,
    force,
)
from dynamolint.analysis.interpreter import containers, doubts, modules
from dynamolint.analysis.syntax.branches import needed_parts
from dynamolint.analysis.syntax.guards import effects_of, guarded_by
from dynamolint.project.trees import dotted_name, walk


def doubts_of(frame: Frame, node: cst.If) -> dict[bool, Doubt] | None:
    """Judge both outcomes of an `if`, if one of its arms sets what its test reads."""
    facts = frame.facts
    if facts is None:
        return None
    receiver = (
        frame.scope.variables.get(facts.positional[0].name.value) if facts.positional else None
    )
    instance = receiver if type(receiver) is Instance else None
    guarded = guarded_by(facts, node)
    for side, effects in guarded.arms.items():
        stored = effects.stored.union(*[_set_by(instance, name) for name in effects.methods])
        if (both := guarded.tested & stored) and both - _present(node.test, side):
            held = [_held(frame, instance, name) for name in sorted(stored)]
            return {side: _doubt_of_filling(frame, node, side, held), not side: Doubt.CERTAIN}
    return None


def _present(test: cst.CSTNode, side: bool) -> set[str]:
    """Return the names that an arm runs only if they are not None. It updates these, at most."""
    found = set()
    for part, outcome in needed_parts(test, side):
        match part:
            case cst.Comparison(
                comparisons=[
                    cst.ComparisonTarget(operator=operator, comparator=cst.Name(value="None"))
                ]
            ) if isinstance(operator, cst.IsNot if outcome else cst.Is):
                found.add((dotted_name(part.left) or "").rpartition(".")[2])
    # `cache is not None and cache.shape[0] < n` still guards a refill.
    uses = Counter(one.value for one in walk(test) if type(one) is cst.Name)
    return {name for name in found if uses[name] == 1}


def _set_by(instance: Instance | None, name: str) -> frozenset[str]:
    owner = defining_class(instance.cls, name) if instance else None
    method = underlying(force(owner.attributes[name])) if owner else None
    if not isinstance(method, Function):
        return frozenset()
    return effects_of(method.source.syntax.function(method.node)).stored


def _doubt_of_filling(frame: Frame, node: cst.If, side: bool, held: list[Value | None]) -> Doubt:
    doubt = doubts.of_test(frame, node.test, side)
    if doubt is not Doubt.CONDITIONAL:
        return doubt
    if _names_a_mode(frame, node.test, side):
        return doubt
    if any(value is not None and any(map(_is_filled, value.options)) for value in held):
        return Doubt.UNLIKELY
    return Doubt.CERTAIN if doubts.expected(frame, node.test) is side else doubt


def _names_a_mode(frame: Frame, test: cst.CSTNode, side: bool) -> bool:
    """Whether an arm runs for one named state, as in `kind == "sparse"`. No cache has that."""
    for part, outcome in needed_parts(test, side):
        match part:
            case cst.Comparison(comparisons=[link]) if isinstance(link.operator, cst.Equal):
                if outcome and type(constant_of(frame.values.get(id(link.comparator)))) is str:
                    return True
    return False


def _is_filled(value: Value) -> bool:
    match value:
        case Table():
            return any(map(_is_filled, containers.any_value(value).options))
        case Series():
            return any(map(_is_filled, containers.element(value).options))
        case Scalar():
            return value == BOOL
    return isinstance(value, Data | Instance) and not value.is_guess


def _held(frame: Frame, instance: Instance | None, name: str) -> Value | None:
    if instance is not None:
        frame.run.footprint.read(instance, name, instance.attributes.get(name))
    own = instance.attributes.get(name) if instance else None
    return own or modules.global_value(frame.run, frame.module, name)
