"""What the walk of one call depends on and what it does, so that a later call can replay it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dynamolint.analysis.domain.values import (
    BEFORE_ALL,
    Mutable,
    Object,
    Scope,
    Series,
    Table,
    Value,
)

if TYPE_CHECKING:
    from dynamolint.analysis.domain.frames import Frame
    from dynamolint.analysis.domain.reports import Report

Holder = Object | Scope
Cell = tuple[Holder, str]
"""An attribute or a variable."""
Probe = tuple[Callable[["Frame", Any], Hashable], Hashable]
"""A question about the state of the walk, and its subject. It is put to the caller's frame."""
Effect = tuple[Callable[["Frame", Any, Any], None], Mutable, Hashable]
"""A function that notes something about an object, the object, and one more argument."""


def cells_of(holder: Holder) -> dict[str, Value]:
    """Return the attributes of an object, or the variables of a scope."""
    return holder.variables if isinstance(holder, Scope) else holder.attributes


class Footprint:
    """All that one call has read and changed of what is older than itself.

    The default one belongs to no call, and notes nothing.
    """

    __slots__ = (
        "began",
        "changed",
        "effects",
        "ends",
        "oldest_untracked",
        "probes",
        "reads",
        "reports",
        "writes",
    )

    def __init__(self, began: int | None = None) -> None:
        self.began = BEFORE_ALL - 1 if began is None else began
        # Code that is walked out of its turn has a clock of its own, below zero.
        self.ends = 0 if began is not None and began < 0 else sys.maxsize
        self.reads: dict[Cell, Value | None] = {}
        self.writes: dict[Cell, None] = {}
        self.changed: dict[Series | Table, Series | Table] = {}  # each with a copy from before
        self.probes: dict[Probe, None] = {}
        self.effects: dict[Effect, None] = {}
        self.reports: dict[Hashable, Report] = {}
        self.oldest_untracked = BEFORE_ALL if began is None else sys.maxsize

    @property
    def is_complete(self) -> bool:
        """Whether it has all that the call depended on and did."""
        return self.oldest_untracked > self.began and self.is_wanted

    @property
    def is_wanted(self) -> bool:
        """Whether this call, or one that is under way around it, may still leave a summary."""
        return self.oldest_untracked > BEFORE_ALL

    def made(self, value: Mutable) -> bool:
        """Whether the call itself made an object."""
        return self.began < value.born < self.ends

    def read(self, holder: Holder, name: str, value: Value | None) -> None:
        """Note what a cell holds, or that it is empty."""
        if not self.began < holder.born < self.ends:
            self.reads.setdefault((holder, name), value)

    def write(self, holder: Holder, name: str) -> None:
        """Note that a cell is about to be set."""
        if not self.made(holder):
            self.reads.setdefault((holder, name), cells_of(holder).get(name))
            self.writes[holder, name] = None

    def change(self, container: Series | Table) -> None:
        """Note that a list or a dict is about to change."""
        if isinstance(container, Table) and container.owner is not None:
            self.lose_track(container.born)
        elif container not in self.changed and not self.made(container):
            if isinstance(container, Series):
                self.changed[container] = replace(container, items=list(container.items))
            else:
                self.changed[container] = replace(container, entries=dict(container.entries))

    def lose_track(self, born: int = BEFORE_ALL) -> None:
        """Note some other use of what was made at this time. No younger call can be replayed."""
        self.oldest_untracked = min(self.oldest_untracked, born if born < self.ends else BEFORE_ALL)

    def keep(self, report: Report) -> None:
        """Note a report, unless it has been made by a better way."""
        known = self.reports.get(report.key)
        if known is None or report.rank < known.rank:
            self.reports[report.key] = report

    def absorb(self, inner: Footprint) -> None:
        """Take on the footprint of a call that this one has made."""
        self.oldest_untracked = min(self.oldest_untracked, inner.oldest_untracked)
        self.writes.update((cell, None) for cell in inner.writes if not self.made(cell[0]))
        for container, before in inner.changed.items():
            if not self.made(container):
                self.changed.setdefault(container, before)
        if not self.is_wanted:
            return
        began, ends, reads = self.began, self.ends, self.reads
        for cell in inner.reads:
            if cell not in reads and not began < cell[0].born < ends:
                reads[cell] = inner.reads[cell]
        self.probes |= inner.probes
        self.effects |= inner.effects
        for report in inner.reports.values():
            self.keep(report)
