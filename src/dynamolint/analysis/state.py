"""The state of one root's walk. Roots share nothing but trees, so their order cannot matter."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import libcst as cst

from dynamolint.analysis.events import Event
from dynamolint.analysis.function_facts import FunctionFacts
from dynamolint.analysis.sources import Site, Source, Sources
from dynamolint.analysis.values import (
    Class,
    Compiled,
    Function,
    Hook,
    Instance,
    Module,
    Mutable,
    Opaque,
    Series,
    Switches,
    Tensor,
    Transform,
    Value,
)

STATEMENT_BUDGET = 300_000
MAX_CALL_DEPTH = 250

_BEFORE_ALL = -sys.maxsize


class OutOfBudgetError(Exception):
    """A root has walked more statements than one root may."""


@dataclass(slots=True, eq=False)
class Scope:
    variables: dict[str, Value] = field(default_factory=dict)
    parent: Scope | None = None
    name: str = ""
    owner: Class | None = None
    """The class whose body this is."""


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
    calls: dict[tuple[Function | None, Function], None] = field(default_factory=dict)


class Mode(NamedTuple):
    entry: Entry | None = None
    hook: Hook | None = None
    hook_began: int = 0
    transforms: tuple[Transform, ...] = ()
    """The transforms in force on this side of the entry."""


EAGER = Mode()


class Attachment(NamedTuple):
    """An attribute of the user's own that was set on some tensor."""

    value: Value
    tensor: Value
    site: Site
    is_traced: bool


class Frame:
    __slots__ = (
        "call_node",
        "caller",
        "entry",
        "facts",
        "function",
        "horizon",
        "is_updating",
        "loop_exits",
        "module",
        "results",
        "run",
        "scope",
        "source",
        "stored",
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
        self.entry: Entry | None = None
        self.horizon = sys.maxsize  # top-level statements from this index on have not run yet
        self.values: dict[int, Value] = {}
        self.stored: Value | None = None
        self.is_updating = False
        self.results: list[Value] = []
        self.yields: list[Value] = []
        self.yield_switches: Switches | None = None
        self.loop_exits: list[dict[str, Value]] = []

    def site(self, node: cst.CSTNode) -> Site:
        return Site(self.source, node)

    def unknown(self, parent: Value | None = None, name: str = "") -> Opaque:
        return Opaque(self.run.tick(), parent, name)

    def tensor(self, *, is_boolean: bool = False) -> Tensor:
        return Tensor(is_boolean, False, self.entry is not None)

    def tuple_of(self, *items: Value, rest: Value | None = None) -> Series:
        return Series(self.run.tick(), "tuple", list(items), rest)

    def emit(self, subject: cst.CSTNode | Event, node: cst.CSTNode) -> None:
        run = self.run
        observers = run.eager_observers if run.mode.entry is None else run.traced_observers
        for observer in observers.get(type(subject), ()):
            observer(subject, self, node)


Observers = Mapping[type, Sequence[Callable[[Any, Frame, cst.CSTNode], None]]]


class Run:
    def __init__(self, sources: Sources, eager: Observers, traced: Observers) -> None:
        self.sources = sources
        self.eager_observers = eager
        self.traced_observers = traced
        self.mode = EAGER
        self.switches: Switches = {}
        self.budget = STATEMENT_BUDGET
        self.depth = 0
        self.was_too_deep = False

        self.clock = 0
        self.branch_began = _BEFORE_ALL
        self.is_backdated = False
        self.is_guessing = False
        self._early_clock = _BEFORE_ALL // 2
        self.eager_changes = 0
        self.oldest_changed = sys.maxsize

        self.modules: dict[Path, Module] = {}
        self.library_classes: dict[str, Class] = {}
        self.unseen_instances: dict[Class, Instance] = {}
        self.memo: dict[Hashable, tuple[int, Value]] = {}
        self.active: Counter[Hashable] = Counter()
        self.attachments: dict[str, list[Attachment]] = {}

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
        self.oldest_changed = min(self.oldest_changed, changed.born)
        self.eager_changes += self.mode.entry is None
        return changed.born > self.branch_began

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        """Walk code that may or may not run."""
        outer, self.branch_began = self.branch_began, self.tick()
        try:
            yield
        finally:
            self.branch_began = outer

    @contextmanager
    def in_mode(self, mode: Mode) -> Iterator[None]:
        outer, self.mode = self.mode, mode
        try:
            yield
        finally:
            self.mode = outer

    @contextmanager
    def backdated(self) -> Iterator[None]:
        """Walk, on demand, code that really ran earlier: an import, or an unseen constructor."""
        saved = self.mode, self.clock, self.branch_began, self.oldest_changed, self.is_backdated
        if not self.is_backdated:
            self.clock = self._early_clock
        self.mode, self.branch_began, self.is_backdated = EAGER, _BEFORE_ALL, True
        try:
            yield
        finally:
            self.mode, clock, self.branch_began, self.oldest_changed, self.is_backdated = saved
            if not self.is_backdated:
                self._early_clock, self.clock = self.clock, clock
