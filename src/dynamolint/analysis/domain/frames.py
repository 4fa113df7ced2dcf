"""Where a walk is: in which call, inside which blocks, and whether Dynamo is tracing."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, ParamSpec, Protocol

import libcst as cst

from dynamolint.analysis.domain.bodies import Body
from dynamolint.analysis.domain.events import Event
from dynamolint.analysis.domain.observations import BreakBan
from dynamolint.analysis.domain.values import (
    Function,
    Loop,
    Module,
    Opaque,
    Scope,
    Series,
    Switches,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled, Hook, Transform
from dynamolint.analysis.syntax.function_facts import FunctionFacts
from dynamolint.analysis.syntax.sources import Site, Source

if TYPE_CHECKING:
    from dynamolint.analysis.domain.run import Run

_Fields = ParamSpec("_Fields")


@dataclass(eq=False)
class Entry:
    """One way into traced code: a compile site, with its options and the config flags in force."""

    site: Site
    label: str
    wrapper: Compiled | None
    """That of the latest call. None where compiling is only assumed, in the `modules` scope."""
    is_guess: bool = False
    """No call of the wrapper is visible from this root."""
    began: int = 0
    loops: tuple[Loop, ...] = ()
    """The eager loops around the latest call."""
    device: str | None = None
    """The device of the latest call, under CUDA graphs."""
    calls: dict[tuple[Function | None, Function], None] = field(default_factory=dict)
    covered: set[int] = field(default_factory=set)
    """The blocks that have been walked under it."""


class Region(NamedTuple):
    """A stretch of traced code that runs on behalf of something."""

    kind: Literal["hook", "checkpoint", "cache", "ban", "body"]
    began: int
    subject: Hook | Value | BreakBan | Body


class Mode(NamedTuple):
    """Whether code is traced, and on behalf of what."""

    entry: Entry | None = None
    regions: tuple[Region, ...] = ()
    transforms: tuple[Transform, ...] = ()
    """The transforms in force on this side of the entry."""

    @property
    def is_only_run(self) -> bool:
        """Whether the code is run on fake tensors, without Dynamo looking into it."""
        return any(isinstance(r.subject, BreakBan) and r.subject.only for r in self.regions)

    def key(self) -> Hashable:
        """Return something that is equal for modes in which code behaves alike."""
        entry = self.entry and (self.entry, self.entry.device, len(self.entry.loops))
        if not self.regions and not self.transforms:
            return entry
        regions = tuple(r.kind if r.kind == "checkpoint" else r.subject for r in self.regions)
        return (entry, regions, tuple(transform.site for transform in self.transforms))

    def beginnings(self) -> list[int]:
        """Return the times at which it matters whether an object is older or younger, in order."""
        if self.entry is None:
            return [0]
        loops = [loop.began for loop in self.entry.loops]
        return [0, *loops, self.entry.began, *(region.began for region in self.regions)]


EAGER = Mode()


class Doubt(IntEnum):
    """How sure it is that a test has an outcome."""

    CERTAIN = 0
    """It is known to, or it goes both ways in a normal run."""
    CONDITIONAL = 1
    UNLIKELY = 2
    """Every visible default speaks against it."""


class Block(NamedTuple):
    """A loop, `try` or `with` that is being walked, or a test whose outcome is only assumed."""

    node: cst.CSTNode
    outcome: bool | None = None
    doubt: Doubt = Doubt.CERTAIN
    encloses: bool = True
    """It is false for a test whose other arm has left, and for a choice among several callees."""
    choice: str = ""
    """What the callee that `node` calls is taken to be."""


class Observer(Protocol):
    """The checks that want one kind of event or node."""

    def __len__(self) -> int: ...

    def show(self, subject: Any, frame: Frame, node: cst.CSTNode) -> None:
        """Run them."""


class Frame:
    """One call, module body or class body that is being walked."""

    __slots__ = (
        "blocks",
        "breaks",
        "call_node",
        "caller",
        "covered",
        "depth",
        "discarded",
        "distance",
        "entry",
        "facts",
        "function",
        "horizon",
        "is_caller_unseen",
        "jumps",
        "module",
        "observers",
        "reached",
        "results",
        "run",
        "scope",
        "source",
        "unlikely_results",
        "unpassed",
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
        self.depth: int = caller.depth + 1 if caller else 0
        self.function: Function | None = None
        self.facts: FunctionFacts | None = None
        self.discarded: cst.CSTNode | None = None  # the last call that was a whole statement
        self.distance = 0  # eager calls since one that concerns compiling
        self.entry = run.mode.entry
        self.observers = (run.eager if self.entry is None else run.traced).by_type
        self.covered = (self.entry or run.calls).covered
        self.horizon = sys.maxsize  # top-level statements from this index on have not run yet
        self.values: dict[int, Value] = {}
        self.blocks: list[Block] = []
        self.reached: Counter[Value] | None = None  # the modules that the present call has led to
        self.unpassed: frozenset[str] = frozenset()  # the parameters that only `*` or `**` may fill
        self.is_caller_unseen = False  # the walk itself calls from here, in place of unseen code
        self.results: list[Value] = []
        self.unlikely_results: tuple[int, ...] = ()  # their positions among the results
        self.yields: list[Value] = []
        self.yield_switches: Switches | None = None
        # In a library, the variables at each `break`, and the block that it stood in.
        self.breaks: list[tuple[dict[str, Value], cst.CSTNode]] = []
        self.jumps: list[dict[str, Value]] = []  # the variables at each `break` and `continue`

    def at(self, node: cst.CSTNode) -> Frame:
        """Return a frame for what happens at `node` in the run's present mode."""
        return Frame(self.run, self.module, self.source, self.scope, self, node)

    def site(self, node: cst.CSTNode) -> Site:
        """Return a node of this frame with its file."""
        return Site(self.source, node)

    def unknown(self, parent: Value | None = None, name: str = "", made_by: str = "") -> Opaque:
        """Return a new unknown object."""
        return Opaque(self.run.timeline.tick(), parent, name, made_by)

    def tuple_of(self, *items: Value, rest: Value | None = None) -> Series:
        """Return a new tuple."""
        return Series(self.run.timeline.tick(), "tuple", list(items), rest)

    def list_of(self, *items: Value, rest: Value | None = None) -> Series:
        """Return a new list."""
        return Series(self.run.timeline.tick(), "list", list(items), rest)

    def emit(
        self,
        node: cst.CSTNode,
        kind: Callable[_Fields, Event],
        *fields: _Fields.args,
        **named: _Fields.kwargs,
    ) -> None:
        """Tell the rules that ask for this kind of event. It is built only if one does."""
        if observer := self.observers.get(kind):
            observer.show(kind(*fields, **named), self, node)

    def show(self, node: cst.CSTNode) -> None:
        """Tell the rules that ask for this type of node that it has been walked."""
        if observer := self.observers.get(type(node)):
            observer.show(node, self, node)
