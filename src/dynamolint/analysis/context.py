"""What a rule is given beside a node or an event."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Protocol, TypeVar

import libcst as cst

from dynamolint.analysis import words
from dynamolint.analysis.fixes.editor import CannotFixError, Editor
from dynamolint.analysis.interpreter import names
from dynamolint.analysis.joins import constant_of, truth
from dynamolint.analysis.kinds import is_fullgraph
from dynamolint.analysis.observations import (
    Rewrite,
    Sighting,
    fact_of_call,
)
from dynamolint.analysis.provenance import (
    enclosing_blocks,
    frames_outward,
    notes_on,
    quoted,
    trace_to,
)
from dynamolint.analysis.sources import Site
from dynamolint.analysis.state import Attachment, Block, Frame, Region
from dynamolint.analysis.values import UNKNOWN, Compiled, Mutable, Switch, Transform, Value

_State = TypeVar("_State")

# Any other label is a function that was only declared to compile, and may choose its own backend.
_DEFAULTING_TO_INDUCTOR = ("torch.compile", "Module.compile", "torch._dynamo.optimize")


def _uses_inductor(wrapper: Compiled | None) -> bool:
    if wrapper is None:
        return False
    if "backend" in wrapper.keywords:
        return constant_of(wrapper.keywords["backend"]) == "inductor"
    return wrapper.label in _DEFAULTING_TO_INDUCTOR


class Recorder(Protocol):
    """One rule's side of one root's walk."""

    name: str
    warns_on_old_releases: bool
    memory: dict[Any, Any]
    seen: set[Hashable]
    sightings: list[tuple[Sighting, Callable[[], bool] | None]]


class Context:
    __slots__ = ("_frame", "_recorder", "node")

    def __init__(self, frame: Frame, node: cst.CSTNode, recorder: Recorder) -> None:
        self._frame = frame
        self._recorder = recorder
        self.node = node

    @property
    def site(self) -> Site:
        return self._frame.site(self.node)

    def value(self, node: cst.CSTNode) -> Value:
        """Return the value that an expression in the present function had last."""
        return self._frame.values.get(id(node), UNKNOWN)

    def variable(self, name: cst.Name) -> Value:
        """Return what a name stands for at this point, even if it has not been read yet."""
        return names.load(self._frame, name)

    def code(self, node: cst.CSTNode | Site | None = None) -> str:
        """Return a node's code on one line, for a message."""
        return quoted(node if isinstance(node, Site) else self._frame.site(node or self.node))

    def memory(self, kind: Callable[[], _State]) -> _State:
        """Return an object of this kind that the rule keeps while one root is walked."""
        memory = self._recorder.memory
        if kind not in memory:
            memory[kind] = kind()
        found: _State = memory[kind]
        return found

    @property
    def is_traced(self) -> bool:
        return self._frame.entry is not None

    @property
    def wrapper(self) -> Compiled | None:
        """The compiled object whose call is being traced."""
        return self._frame.entry.wrapper if self._frame.entry else None

    @property
    def fullgraph(self) -> bool:
        return is_fullgraph(self.wrapper)

    def option(self, name: str) -> object:
        """Return an argument of `torch.compile`, or None if it is not given or not constant."""
        return constant_of(self.wrapper.keywords.get(name)) if self.wrapper else None

    def flag(self, name: str) -> bool:
        """Whether a flag of `torch._dynamo.config` may be on for the present entry."""
        entry = self._frame.entry
        switch = entry.flags.get(f"torch._dynamo.config.{name}") if entry else None
        return switch is not None and truth(switch.value) is not False

    def switch(self, name: str) -> Switch | None:
        return self._frame.run.switches.get(name)

    @property
    def transforms(self) -> tuple[Transform, ...]:
        return self._frame.run.mode.transforms

    def region(self, kind: str) -> Region | None:
        """Return the innermost `hook`, `checkpoint` or `cache` that this code runs for."""
        return next((r for r in reversed(self._frame.run.mode.regions) if r.kind == kind), None)

    def outlives_call(self, value: Value | int) -> bool:
        """Whether an object, or a scope born at that time, is older than the compiled call."""
        born = value.born if isinstance(value, Mutable) else value
        entry = self._frame.entry
        return entry is not None and isinstance(born, int) and born < entry.began

    def attachments(self, name: str) -> list[Attachment]:
        """Return the places where an attribute of this name was set on some tensor."""
        return self._frame.run.attachments.get(name, [])

    def project_uses(self, word: str) -> bool:
        """Whether any code of the project has this in a name or a string."""
        return words.is_used_in_project(self._frame.run.sources, word)

    def file_uses(self, word: str) -> bool:
        """Whether the code of the present file has this in a name or a string."""
        return words.is_used_in(self._frame.source, word)

    def establish(self, fact: str) -> None:
        self._frame.run.facts.add(fact)

    @property
    def has_wrappers(self) -> bool:
        return bool(self._frame.run.wrappers)

    def is_new_for_call(self, value: Mutable) -> bool:
        """Whether an object may be made anew for each compiled call."""
        entry = self._frame.entry
        is_given = self._frame.run.is_assuming or (entry is not None and entry.is_guess)
        is_in_loop = entry is not None and any(loop.began < value.born for loop in entry.loops)
        return is_in_loop or (is_given and value.born > 0)

    def is_global(self, name: cst.Name) -> bool:
        return names.holder(self._frame.scope, name.value) is None

    def is_argument_of_call(self, name: cst.Name) -> bool:
        """Whether this is a parameter of the very function that was compiled."""
        frame = self._frame
        is_outermost = frame.caller is not None and frame.caller.function is None
        named = frame.facts.named if frame.facts and is_outermost else ()
        return any(parameter.name.value == name.value for parameter in named)

    def outermost_construction(self) -> Site | None:
        """Return the call in traced code that has led, through constructors alone, to here.

        Return None if that call picks its class from several, and so may well build another.
        """
        for frame, node in frames_outward(self._frame, self.node):
            if frame.function is None or not frame.function.name.endswith(".__init__"):
                callee = frame.values.get(id(getattr(node, "func", None)), UNKNOWN)
                return frame.site(node) if len(callee.options) == 1 else None
        return None

    @property
    def function(self) -> cst.CSTNode | None:
        return self._frame.function.node if self._frame.function else None

    def blocks(self) -> Iterator[tuple[Block, Site]]:
        """Yield what encloses this point, innermost first, as far out as the compiled call."""
        return enclosing_blocks(self._frame, self.node)

    def report(
        self,
        at: cst.CSTNode | Site,
        message: str,
        *,
        help: str,
        witness: str,
        wrapper: Compiled | None = None,
        via: tuple[Site, str] | None = None,
        is_accepted: bool = False,
        fix: Callable[[Editor], Rewrite] | None = None,
        unless_called: bool = False,
        unless: str | Callable[[], bool] | None = None,
    ) -> None:
        """Report a fault of the form that `witness` shows.

        Eager code names the `wrapper` concerned, and `via` adds one more step to the trace. With
        `unless_called`, the report is void if any root calls what that compile site makes, and with
        `unless`, if any root establishes that fact, or if that function says so when this one ends.
        """
        run, recorder = self._frame.run, self._recorder
        site = at if isinstance(at, Site) else self._frame.site(at)
        in_sibling = None
        if site.source.is_foreign:
            in_sibling = site.place if run.sources.is_of_sibling(site.source.path) else None
            own = (
                f.site(node)
                for f, node in frames_outward(self._frame, self.node)
                if not f.source.is_foreign
            )
            site = next(own, wrapper.site if wrapper else site)
        wrapper = wrapper or self.wrapper
        is_void = wrapper is not None and (unless_called or run.is_guessing)
        fact = None if callable(unless) else unless
        is_strict, is_inductor = is_fullgraph(wrapper), _uses_inductor(wrapper)
        key = (id(site.node), witness, is_strict, is_inductor, is_void and wrapper, fact)
        if site.source.is_foreign or (key, in_sibling) in recorder.seen:
            return
        recorder.seen.add((key, in_sibling))
        sighting = Sighting(
            recorder.name,
            site.place,
            message,
            help,
            witness,
            trace_to(self._frame, self.node, wrapper, via),
            notes_on(self._frame, self.node)
            if site.node is self.node or not isinstance(at, Site)
            else (),
            is_strict,
            run.is_assuming,
            is_accepted,
            recorder.warns_on_old_releases,
            fact_of_call(wrapper.site.place) if wrapper and is_void else fact,
            inductor=is_inductor,
            in_sibling=in_sibling,
        )
        if fix is not None and site.source is self._frame.source:
            with contextlib.suppress(CannotFixError):
                sighting = sighting._replace(rewrite=fix(Editor(self._frame)))
        recorder.sightings.append((sighting, unless if callable(unless) else None))
