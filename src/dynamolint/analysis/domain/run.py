"""The state of one root's walk. Roots share nothing but trees, so their order cannot matter."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dynamolint.analysis import policy
from dynamolint.analysis.domain.bodies import CustomOperator
from dynamolint.analysis.domain.footprints import Footprint, Holder
from dynamolint.analysis.domain.frames import EAGER, Entry, Frame, Mode, Observer
from dynamolint.analysis.domain.matches import Matches
from dynamolint.analysis.domain.observations import Gap
from dynamolint.analysis.domain.state_checksum import StateChecksum
from dynamolint.analysis.domain.values import (
    BEFORE_ALL,
    Class,
    Instance,
    Loop,
    Module,
    Mutable,
    Series,
    Switch,
    Switches,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled, Hook, Transform, Treatment
from dynamolint.analysis.syntax.sources import Site, Source, Sources

if TYPE_CHECKING:
    from dynamolint.analysis.domain.machine import Models

_UNLIMITED = sys.maxsize

DEFINITIONS = "definitions"
"""The part of the state that is revised when a class or a function is changed afterwards."""


class OutOfBudgetError(Exception):
    """A walk has taken more statements than it may."""


@dataclass(slots=True)
class Budget:
    """The statements that may still be walked."""

    left: int = policy.STATEMENT_BUDGET
    allowance: int = _UNLIMITED
    """What is left to the present distant call, which is given up when this runs out."""
    given_up: set[int] = field(default_factory=set)
    """The functions that have run out of their allowance."""
    extensions: int = 0
    was_exceeded: bool = False

    @contextmanager
    def free_of_charge(self) -> Iterator[None]:
        """Walk code that matters, without charging it to the distant call that led there."""
        allowance, self.allowance = self.allowance, _UNLIMITED
        try:
            yield
        finally:
            self.allowance = allowance


class _Branch:
    """A class, since a generator would cost several times as much at every `if`."""

    __slots__ = ("_outer", "_timeline")

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._outer = timeline, timeline.branch_began

    def __enter__(self) -> None:
        self._timeline.branch_began = self._timeline.tick()

    def __exit__(self, *error: object) -> None:
        self._timeline.branch_began = self._outer


@dataclass(slots=True)
class Timeline:
    """When the walk is: the clock that dates objects, and the branch and loops that it is in."""

    clock: int = 0
    branch_began: int = BEFORE_ALL
    loops: list[Loop] = field(default_factory=list)
    loop_depth: int = 0
    is_earlier: bool = False
    """This is the timeline of code that is walked on demand, though it really ran before."""

    def tick(self) -> int:
        """Advance the clock, and return the time."""
        self.clock += 1
        return self.clock

    def perhaps(self) -> _Branch:
        """Walk code that may or may not run."""
        return _Branch(self)

    def is_certain(self, changed: Mutable) -> bool:
        """Whether a change to an object surely happens, and so replaces what it held."""
        return changed.born > self.branch_began


@dataclass(slots=True)
class Calls:
    """The calls that are under way, and what earlier ones have left."""

    depth: int = 0
    active: dict[Hashable, list[int]] = field(default_factory=dict)
    """For each function or receiver, when its calls that are under way began."""
    walks: Counter[Hashable] = field(default_factory=Counter)
    """How often each thing that has a limit has been walked."""
    long_functions: set[tuple[int, bool]] = field(default_factory=set)
    """Those whose calls may settle."""
    settling: dict[Hashable, Any] = field(default_factory=dict)
    news: int = 0
    """It grows with each block that is first reached, each new report, and each module built."""
    covered: set[int] = field(default_factory=set)
    """The blocks that have been walked as eager code."""
    state: StateChecksum = field(default_factory=StateChecksum)
    spent: Counter[int] = field(default_factory=Counter)
    """The statements that the eager walks of each function have taken."""
    factories: set[int] = field(default_factory=set)
    """The functions that have given a module or a compiled object."""
    onward: frozenset[str] = frozenset()
    """The names that the plan found on the way from this root to a compile site."""
    commands: frozenset[str] = frozenset()
    """In a test, the functions that a script's walk covers, each as `path:name`."""
    entered: set[tuple[Path, str]] = field(default_factory=set)
    summaries: dict[Hashable, list[Any]] = field(default_factory=dict)
    described: int = 0
    """The attributes and objects in the summaries of the calls that those under way have made."""
    summarised: int = 0
    """The statements that have been walked under calls that left a summary."""
    matches: Matches = field(default_factory=Matches)
    revisions: Counter[Hashable] = field(default_factory=Counter)
    """How often each part of the state that is no value has changed."""


@dataclass(slots=True)
class Imports:
    """The modules and classes that have been loaded, and the instances of those."""

    modules: dict[Path, Module] = field(default_factory=dict)
    externals: dict[str, Value] = field(default_factory=dict)
    library_classes: dict[str, Class] = field(default_factory=dict)
    unseen_instances: dict[Class, Instance] = field(default_factory=dict)
    instances: list[Instance] = field(default_factory=list)
    answers: dict[Hashable, Value] = field(default_factory=dict)
    """The results of what an import does only once, such as a test at the top level."""
    searches: set[Hashable] = field(default_factory=set)
    """The lookups through star imports that are under way."""
    registering: set[Path] = field(default_factory=set)
    """The files that were run only for what they may add to a registry."""
    strangers: dict[Table, dict[Module, int]] = field(default_factory=dict)
    """For a registry, the modules that do not hold it, with how many names each had then."""
    clock: int = BEFORE_ALL // 2
    """The time of the earlier timeline."""


class Attachment(NamedTuple):
    """An attribute of the user's own that was set on some tensor."""

    value: Value
    tensor: Value
    site: Site
    is_traced: bool


@dataclass(slots=True)
class Compiling:
    """What the program has compiled, and what it has done that compiled code may meet."""

    wrappers: list[Compiled] = field(default_factory=list)
    pending: list[Compiled | Transform] = field(default_factory=list)
    """Those that are taken to be called, if no call is seen."""
    made: dict[Hashable, Compiled] = field(default_factory=dict)
    """All wrappers, by their site, target and options. Those of traced code are only here."""
    entries: dict[Hashable, Entry] = field(default_factory=dict)
    invocations: int = 0
    costly_calls: dict[Hashable, list[Value]] = field(default_factory=dict)
    """The results of the compiled calls in loops that no summary could spare, by their place."""
    hooks: list[Hook] = field(default_factory=list)
    traced_modes: dict[Value, set[bool]] = field(default_factory=dict)
    """For each module, whether gradients were on, for each time that compiled code called it."""
    attachments: dict[str, list[Attachment]] = field(default_factory=dict)
    operators: dict[str, CustomOperator] = field(default_factory=dict)
    """The custom operators by their qualified names. The empty name stands for unknown ones."""
    lines_of_fakes: set[tuple[str, int]] = field(default_factory=set)
    """The paths and lines at which fake kernels have been registered."""
    treatments: dict[Hashable, Treatment] = field(default_factory=dict)
    """By the dotted name of a function without source, or by the node of one with source."""
    saved: list[Value] = field(default_factory=list)
    marks: dict[int, tuple[Value, dict[int | None, Site | None]]] = field(default_factory=dict)
    """By identity, each tensor with dynamic dimensions, and the marks that insist on those."""
    is_guessing: bool = False
    """The walk is calling the wrappers that nothing visibly calls."""
    assumed_source: Source | None = None
    """In the `modules` scope, the file whose modules are taken to be compiled."""
    assumed_entry: Entry | None = None


class Observers(Protocol):
    """The checks of the rules, for traced or for eager code."""

    @property
    def by_type(self) -> Mapping[Any, Observer]:
        """The checks of each kind of event or node."""

    def of_call(self, name: str) -> Observer:
        """Return the checks of a library call."""


def _revision(frame: Frame, part: Hashable) -> int:
    return frame.run.calls.revisions[part]


def _switch(frame: Frame, name: str) -> Hashable:
    found = frame.run.switches.get(name)
    return found and (found.value.key(), found.site, found.is_sure)


def _innermost_loop(frame: Frame, subject: None) -> Hashable:
    timeline = frame.run.timeline
    return tuple((loop, loop.round_began == timeline.branch_began) for loop in timeline.loops[-1:])


class Run:
    """One root's walk."""

    def __init__(
        self, sources: Sources, models: Models, eager: Observers, traced: Observers
    ) -> None:
        self.sources = sources
        self.models = models
        self.eager = eager
        self.traced = traced
        self.mode = EAGER
        self.switches: Switches = {}
        self.footprint = Footprint()
        self.budget = Budget()
        self.timeline = Timeline()
        self.calls = Calls()
        self.imports = Imports()
        self.compiling = Compiling()
        self.facts: set[str] = set()
        self.gaps: dict[Hashable, Gap] = {}

    @property
    def is_assuming(self) -> bool:
        """Whether modules are being walked as if they were compiled."""
        return self.compiling.assumed_source is not None

    def change(self, changed: Mutable) -> bool:
        """Note that an object is about to change. Return whether that is certain."""
        self.calls.matches.forget(getattr(changed, "owner", None) or changed)
        if isinstance(changed, Series | Table):
            self.footprint.change(changed)
        else:
            self.footprint.lose_track(changed.born)
            if self.mode.entry is None:
                self.calls.state.note_change(changed)
        return self.timeline.is_certain(changed)

    def write(self, holder: Holder, name: str) -> None:
        """Note that an attribute is about to be set."""
        self.calls.matches.forget(holder)
        self.footprint.write(holder, name)
        if self.mode.entry is None:
            self.calls.state.note_write(holder, name)

    def consult(self, part: Hashable) -> None:
        """Note that the walk depends on a part of the state that is no value."""
        self.footprint.probes[_revision, part] = None

    def revise(self, part: Hashable) -> None:
        """Note that such a part changes."""
        self.calls.revisions[part] += 1
        self.footprint.lose_track()

    def switch(self, name: str) -> Switch | None:
        """Return the state of a switch, on which the walk then depends."""
        self.footprint.probes[_switch, name] = None
        return self.switches.get(name)

    def innermost_loop(self) -> Loop | None:
        """Return the eager loop around this point, on which the walk then depends."""
        self.footprint.probes[_innermost_loop, None] = None
        return self.timeline.loops[-1] if self.timeline.loops else None

    @contextmanager
    def in_mode(self, mode: Mode) -> Iterator[None]:
        """Walk code in another mode."""
        outer, self.mode = self.mode, mode
        try:
            yield
        finally:
            self.mode = outer

    @contextmanager
    def earlier(self) -> Iterator[None]:
        """Walk, on demand, code that really ran before: an import, or an unseen constructor."""
        mode, outer, footprint = self.mode, self.timeline, self.footprint
        if outer.is_earlier:
            footprint.lose_track()  # what is made now would pass for that call's own
        timeline = Timeline(outer.clock if outer.is_earlier else self.imports.clock)
        timeline.is_earlier = True
        self.mode, self.timeline, self.footprint = EAGER, timeline, Footprint()
        try:
            with self.budget.free_of_charge():
                yield
        finally:
            self.mode, self.timeline, self.footprint = mode, outer, footprint
            self.imports.clock = timeline.clock
            if outer.is_earlier:
                outer.clock = timeline.clock
