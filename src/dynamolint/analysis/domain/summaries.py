"""What a call leaves behind, so that a later one that would go the same way need not be walked.

A summary holds what the walk consulted and what it did. It is replayed on other objects too, if
they have the same shapes and hold the same in every attribute that the walk read.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.footprints import Footprint, Holder, cells_of
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.matches import Match
from dynamolint.analysis.domain.paths import route_to
from dynamolint.analysis.domain.reports import make_report
from dynamolint.analysis.domain.run import DEFINITIONS, OutOfBudgetError
from dynamolint.analysis.domain.shapes import CannotCopyError, Copier, Shapes, form_of
from dynamolint.analysis.domain.values import (
    BEFORE_ALL,
    Arguments,
    Instance,
    Mutable,
    Opaque,
    Value,
)


class _Read(NamedTuple):
    holder: int | Holder
    """Its number among the objects that were met, or itself if no argument leads to it."""
    holder_shape: Hashable
    name: str
    shape: Hashable
    is_placeholder: bool
    """The attribute was missing, and an unknown object was put in its place."""


class Summary:
    """One call's conditions and consequences. Making it raises `CannotCopyError` if it has none."""

    def __init__(
        self, frame: Frame, shapes: Shapes, footprint: Footprint, result: Value, cost: int
    ) -> None:
        self.cost = cost
        self._depth = frame.depth
        self._answers = [(probe, probe[0](frame, probe[1])) for probe in footprint.probes]
        shapes.before = footprint.changed
        self._reads = [_described(shapes, *cell, held) for cell, held in footprint.reads.items()]
        self._met = shapes.met
        targets = dict.fromkeys([*(holder for holder, _ in footprint.writes), *footprint.changed])
        if any(shapes.number(target) is None for target in targets):
            raise CannotCopyError  # the call came by it in some way that left no trace
        is_certain = frame.run.timeline.is_certain
        self._certainties = [(shapes.number(one) or 0, is_certain(one)) for one in targets]

        # The objects may change later, so the summary keeps copies.
        self._made = Footprint(footprint.began).made
        copier = Copier(zip(self._met, self._met, strict=True), footprint.made)
        self._result = copier.copy(result)
        self._writes = [
            (holder, name, copier.copy(cells_of(holder)[name])) for holder, name in footprint.writes
        ]
        self._contents = [(container, replace(container)) for container in footprint.changed]
        for container, contents in self._contents:
            copier.fill(contents, container)
        self._effects = [
            (effect, copier.copy(subject), extra)
            for effect, subject, extra in footprint.effects
            if copier.has_met(subject) or not footprint.made(subject)
        ]
        self._effects_on_own = [one for one in self._effects if self._made(one[1])]
        self._reports = list(footprint.reports.values())
        self.size = len(self._reads) + len(copier)

    def fit(self, frame: Frame, shapes: Shapes) -> Match | None:
        """Return the match, if a call with arguments of the same shapes would go the same way."""
        if any(ask(frame, subject) != answer for (ask, subject), answer in self._answers):
            return None
        matches, met = frame.run.calls.matches, shapes.met
        began = min(frame.run.mode.beginnings()[1:], default=BEFORE_ALL)
        key = (self, *[one if _is_older(one, began) else None for one in met])
        if known := matches.recall(key, began):
            met += known.reached
            return known
        given, footprint = len(met), Footprint(sys.maxsize)
        if not self._holds(shapes, footprint):
            return None
        is_certain: Callable[[Any], bool] = frame.run.timeline.is_certain
        if any(is_certain(met[number]) is not was for number, was in self._certainties):
            return None
        footprint.probes.update((probe, None) for probe, _ in self._answers)
        match = Match(met[given:], footprint)
        subjects = [holder for holder, _ in footprint.reads] + match.reached
        subjects += [subject for _, subject, _ in self._effects if not self._made(subject)]
        if not self._certainties and all(_is_older(one, began) for one in subjects):
            matches.keep(key, match, subjects)
        return match

    def _holds(self, shapes: Shapes, footprint: Footprint) -> bool:
        met, shape_of = shapes.met, shapes.of
        for known, holder_shape, name, shape, is_placeholder in self._reads:
            holder: Any = met[known] if isinstance(known, int) else known
            if not isinstance(known, int) and shape_of(holder) != holder_shape:
                return False
            held = cells_of(holder).get(name)
            if held is None and is_placeholder:
                held = holder.attributes[name] = Opaque(holder.born, holder, name)
            if held is not shape and shape_of(held) != shape:
                return False
            footprint.reads[holder, name] = held
        return True

    def replay(self, frame: Frame, node: cst.CSTNode, met: list[Value], match: Match) -> Value:
        """Do what the call did, to the objects that `fit` has met, and return its result."""
        run = frame.run
        if match.absorbed_by is not run.footprint:
            run.footprint.absorb(match.footprint)
        copier = Copier(zip(self._met, met, strict=True), self._made, run.timeline.tick)
        for written, name, value in self._writes:
            run.write(copier.copy(written), name)
            cells_of(copier.copy(written))[name] = copier.copy(value)
        for container, contents in self._contents:
            run.change(copier.copy(container))
            copier.fill(copier.copy(container), contents)
        result = copier.copy(self._result)
        for effect, subject, extra in self._effects_on_own if match.absorbed_by else self._effects:
            repeatably(frame, effect, copier.copy(subject), extra)
            if not self._made(subject):
                match.footprint.effects[effect, copier.copy(subject), extra] = None
        match.absorbed_by = run.footprint
        if not run.timeline.is_earlier:
            made = (one for one in copier.made if isinstance(one, Instance))
            run.imports.instances += [one for one in made if one.cls.definition is not None]
        route = route_to(frame, node) if self._reports else ()
        for report in self._reports:
            whole = route + report.route[self._depth + 1 :]
            make_report(run, report.subject, report.deliver, whole)
        return result


def _is_older(value: Value, began: int) -> bool:
    return not isinstance(value, Mutable) or value.born < began


def _described(shapes: Shapes, holder: Holder, name: str, held: Value | None) -> _Read:
    number = shapes.number(holder)
    holder_shape = shapes.of(holder) if number is None else None
    is_placeholder = type(held) is Opaque and held.parent is holder and held.born == holder.born
    known = holder if number is None else number
    return _Read(known, holder_shape, name, shapes.of(held), is_placeholder)


def repeatably(
    frame: Frame, effect: Callable[[Frame, Any, Any], None], subject: Mutable, extra: Hashable
) -> None:
    """Note something about an object, and have a replay of the calls under way note it again."""
    frame.run.footprint.effects[effect, subject, extra] = None
    effect(frame, subject, extra)


def summarised(
    frame: Frame,
    node: cst.CSTNode,
    callee: Value,
    arguments: Arguments,
    walk: Callable[[], Value],
    setting: Hashable = None,
) -> Value:
    """Return what `walk` gives for a call, or replay a summary that fits in its place.

    `setting` is whatever else the walk depends on.
    """
    run = frame.run
    if not policy.SUMMARIES_KEPT:
        return walk()
    shapes = Shapes(run.mode.beginnings())
    key = (
        setting,
        run.mode.key(),
        run.timeline.is_earlier,
        run.compiling.is_guessing,
        run.calls.revisions[DEFINITIONS],
        frame.function is None,
        frame.is_caller_unseen,
        form_of(arguments),
        *map(shapes.of, (callee, *arguments.values(), arguments.more_positional)),
    )
    state = run.calls
    count = len(state.summaries)
    known: list[Summary] = state.summaries.setdefault(key, [])
    is_first = len(state.summaries) > count
    given = len(shapes.met)
    for position, summary in enumerate(known):
        if match := summary.fit(frame, shapes):
            known.insert(0, known.pop(position))
            run.budget.allowance -= summary.cost
            state.described += summary.size
            if run.budget.allowance < 0:
                raise OutOfBudgetError
            return summary.replay(frame, node, shapes.met, match)
        shapes.forget_from(given)
    outer, switches, allowance = run.footprint, run.switches, run.budget.allowance
    footprint = run.footprint = Footprint(run.timeline.tick())
    described, unsummarised = state.described, state.summarised + run.budget.left
    try:
        result = walk()
    finally:
        run.footprint = outer
        outer.absorb(footprint)
    own_statements = unsummarised - state.summarised - run.budget.left
    # A thin function around a big call would only copy its summary, and so waits for a repeat.
    is_thin = own_statements * policy.COPIES_OF_A_STATEMENT < state.described - described
    if footprint.is_complete and run.switches == switches and not (is_first and is_thin):
        with suppress(CannotCopyError):
            cost = allowance - run.budget.allowance
            known.insert(0, Summary(frame, shapes, footprint, result, cost))
            del known[policy.SUMMARIES_KEPT :]
            state.described = described + known[0].size
            state.summarised += own_statements
    return result
