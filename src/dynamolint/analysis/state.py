"""The state of one root's walk. Roots share nothing but trees, so their order cannot matter."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, ParamSpec, Protocol

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.events import Event
from dynamolint.analysis.function_facts import FunctionFacts
from dynamolint.analysis.observations import Gap
from dynamolint.analysis.sources import Site, Source, Sources
from dynamolint.analysis.values import (
    Class,
    Compiled,
    Dtype,
    Function,
    Hook,
    Instance,
    Loop,
    Module,
    Mutable,
    Opaque,
    Series,
    Switches,
    Tensor,
    Transform,
    Value,
)

BEFORE_ALL = -sys.maxsize

_Fields = ParamSpec("_Fields")


class OutOfBudgetError(Exception):
    """A walk has taken more statements than it may."""


@dataclass(slots=True, eq=False)
class Scope:
    variables: dict[str, Value] = field(default_factory=dict)
    parent: Scope | None = None
    name: str = ""
    """Empty at the top level of a module."""
    owner: Class | None = None
    """The class whose body this is."""
    born: int = BEFORE_ALL


@dataclass(eq=False)
class Entry:
    """One way into traced code: a wrapper, and the Dynamo config flags that it is called under."""

    site: Site
    label: str
    wrapper: Compiled | None
    """None where compiling is only assumed, in the `modules` scope."""
    flags: Switches = field(default_factory=dict)
    is_guess: bool = False
    """No call of the wrapper is visible from this root."""
    began: int = 0
    loops: tuple[Loop, ...] = ()
    """The eager loops around the latest call."""
    changes: tuple[int, int] = (0, 0)
    """The run's counts of changes to globals and to objects when it was last traced anew."""
    tracings: Counter[int] = field(default_factory=Counter)
    calls: dict[tuple[Function | None, Function], None] = field(default_factory=dict)


class Region(NamedTuple):
    """A stretch of traced code that runs on behalf of something."""

    kind: Literal["hook", "checkpoint", "cache"]
    began: int
    subject: Hook | Value


class Mode(NamedTuple):
    entry: Entry | None = None
    regions: tuple[Region, ...] = ()
    transforms: tuple[Transform, ...] = ()
    """The transforms in force on this side of the entry."""

    def key(self) -> Hashable:
        if not self.regions and not self.transforms:
            return self.entry
        regions = tuple(r.subject if r.kind == "hook" else r.kind for r in self.regions)
        return (self.entry, regions, tuple(id(t.site.node) for t in self.transforms))


EAGER = Mode()


class Attachment(NamedTuple):
    """An attribute of the user's own that was set on some tensor."""

    value: Value
    tensor: Value
    site: Site
    is_traced: bool


class Block(NamedTuple):
    """A loop, `try` or `with` that is being walked, or a test whose outcome is only assumed."""

    node: cst.CSTNode
    outcome: bool | None = None


Observer = Callable[[Any, "Frame", cst.CSTNode], None]


class Observers(Protocol):
    @property
    def by_type(self) -> Mapping[Any, Sequence[Observer]]: ...

    def of_call(self, name: str) -> Sequence[Observer]: ...


class Frame:
    __slots__ = (
        "blocks",
        "call_node",
        "caller",
        "discarded",
        "distance",
        "entry",
        "facts",
        "function",
        "horizon",
        "jumps",
        "module",
        "observers",
        "results",
        "run",
        "scope",
        "source",
        "values",
        "yield_switches",
        "yields",
    )

    def __init__(
        self,
        run: Run,
        module: Module,
        source: Source,
        scope: Scope,
        caller: Frame | None = None,
        call_node: cst.CSTNode | None = None,
    ) -> None:
        self.run = run
        self.module = module
        self.source = source
        self.scope = scope
        self.caller = caller
        self.call_node = call_node
        self.function: Function | None = None
        self.facts: FunctionFacts | None = None
        self.discarded: cst.CSTNode | None = None  # the last call that was a whole statement
        self.distance = 0  # eager calls since one that concerns compiling
        self.entry = run.mode.entry
        self.observers = (run.eager if self.entry is None else run.traced).by_type
        self.horizon = sys.maxsize  # top-level statements from this index on have not run yet
        self.values: dict[int, Value] = {}
        self.blocks: list[Block] = []
        self.results: list[Value] = []
        self.yields: list[Value] = []
        self.yield_switches: Switches | None = None
        self.jumps: list[dict[str, Value]] = []  # the variables at each `break` and `continue`

    def at(self, node: cst.CSTNode) -> Frame:
        """Return a frame for what happens at `node` in the run's present mode."""
        return Frame(self.run, self.module, self.source, self.scope, self, node)

    def site(self, node: cst.CSTNode) -> Site:
        return Site(self.source, node)

    def unknown(self, parent: Value | None = None, name: str = "", made_by: str = "") -> Opaque:
        return Opaque(self.run.tick(), parent, name, made_by)

    def tensor(self, dtype: Dtype = None) -> Tensor:
        return Tensor(dtype, False, self.entry is not None)

    def tuple_of(self, *items: Value, rest: Value | None = None) -> Series:
        return Series(self.run.tick(), "tuple", list(items), rest)

    def list_of(self, *items: Value, rest: Value | None = None) -> Series:
        return Series(self.run.tick(), "list", list(items), rest)

    def emit(
        self,
        node: cst.CSTNode,
        kind: Callable[_Fields, Event],
        *fields: _Fields.args,
        **named: _Fields.kwargs,
    ) -> None:
        """Tell the rules that ask for this kind of event. It is built only if one does."""
        observers = self.observers.get(kind)
        if observers:
            event = kind(*fields, **named)
            for observer in observers:
                observer(event, self, node)

    def show(self, node: cst.CSTNode) -> None:
        """Tell the rules that ask for this type of node that it has been walked."""
        for observer in self.observers.get(type(node), ()):
            observer(node, self, node)


class _Branch:
    """A class, since a generator would cost several times as much at every `if`."""

    __slots__ = ("_outer", "_run")

    def __init__(self, run: Run) -> None:
        self._run, self._outer = run, run.branch_began

    def __enter__(self) -> None:
        self._run.branch_began = self._run.tick()

    def __exit__(self, *error: object) -> None:
        self._run.branch_began = self._outer


class Run:
    def __init__(self, sources: Sources, eager: Observers, traced: Observers) -> None:
        self.sources = sources
        self.eager = eager
        self.traced = traced
        self.mode = EAGER
        self.switches: Switches = {}
        self.budget = policy.STATEMENT_BUDGET
        self.stop_at = 0  # the budget left at which the present digression is given up
        self.digressions: set[int] = set()
        self.extensions = 0
        self.depth = 0
        self.is_incomplete = False
        self.is_assuming = False
        self.is_guessing = False

        self.clock = 0
        self.branch_began = BEFORE_ALL
        self.is_backdated = False
        self._early_clock = BEFORE_ALL // 2
        self.eager_changes = 0
        self.global_changes = 0
        self.oldest_changed = sys.maxsize
        self.oldest_called = sys.maxsize
        self.loops: list[Loop] = []
        self.loop_depth = 0

        self.modules: dict[Path, Module] = {}
        self.externals: dict[str, Value] = {}
        self.library_classes: dict[str, Class] = {}
        self.unseen_instances: dict[Class, Instance] = {}
        self.memo: dict[Hashable, Value] = {}
        self.active: Counter[Hashable] = Counter()
        self.eager_calls: Counter[int] = Counter()
        self.traced_walks: Counter[int] = Counter()
        self.wrapper_walks: Counter[int] = Counter()
        self.attachments: dict[str, list[Attachment]] = {}
        self.saved: list[Value] = []

        self.invocations = 0
        self.facts: set[str] = set()
        self.gaps: dict[Hashable, Gap] = {}
        self.assumed_source: Source | None = None
        self.dispatchers: set[Function] = set()  # those that call what they are given
        self.assumed_entry: Entry | None = None
        self.entries: dict[Hashable, Entry] = {}
        self.wrappers: list[Compiled] = []
        self.pending: list[Compiled | Transform] = []
        self.hooks: list[Hook] = []
        self.instances: list[Instance] = []
        self.entered: set[tuple[Path, str]] = set()

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def change(self, changed: Mutable) -> bool:
        """Note that an object changes. Return whether that is certain, and so replaces the old."""
        if changed.born < self.oldest_changed:
            self.oldest_changed = changed.born
        if self.mode.entry is None and not self.is_backdated:
            self.eager_changes += 1
        return changed.born > self.branch_began

    def change_global(self) -> None:
        self.global_changes += self.mode.entry is None and not (
            self.is_backdated or self.is_assuming
        )

    def forbid_memo(self) -> None:
        """Note an effect that must happen again each time that the calls under way are made."""
        self.oldest_changed = BEFORE_ALL

    def perhaps(self) -> _Branch:
        """Walk code that may or may not run."""
        return _Branch(self)

    @contextmanager
    def in_mode(self, mode: Mode) -> Iterator[None]:
        outer, self.mode = self.mode, mode
        try:
            yield
        finally:
            self.mode = outer

    @contextmanager
    def unhurried(self) -> Iterator[None]:
        """Walk code that matters, without charging it to the digression that led there."""
        stop_at, budget, self.stop_at = self.stop_at, self.budget, 0
        try:
            yield
        finally:
            self.stop_at = max(stop_at - (budget - self.budget), 0)

    @contextmanager
    def backdated(self) -> Iterator[None]:
        """Walk, on demand, code that really ran earlier: an import, or an unseen constructor."""
        saved = self.mode, self.clock, self.branch_began, self.oldest_changed, self.is_backdated
        place = self.loops, self.loop_depth
        if not self.is_backdated:
            self.clock = self._early_clock
        self.mode, self.branch_began, self.is_backdated = EAGER, BEFORE_ALL, True
        self.loops, self.loop_depth = [], 0
        try:
            with self.unhurried():
                yield
        finally:
            self.mode, clock, self.branch_began, self.oldest_changed, self.is_backdated = saved
            self.loops, self.loop_depth = place
            if not self.is_backdated:
                self._early_clock, self.clock = self.clock, clock
