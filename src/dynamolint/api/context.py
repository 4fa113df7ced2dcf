"""What a rule is given beside a node or an event."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any, TypeVar

import libcst as cst

from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.bodies import Body
from dynamolint.analysis.domain.frames import Block, Frame, Region
from dynamolint.analysis.domain.joins import constant_of, options_of, truth
from dynamolint.analysis.domain.observations import BreakBan, Rewrite, Sighting, fact_of_call
from dynamolint.analysis.domain.paths import frames_outward, quoted, route_to
from dynamolint.analysis.domain.reports import make_report
from dynamolint.analysis.domain.run import Attachment
from dynamolint.analysis.domain.sizes import Size
from dynamolint.analysis.domain.summaries import repeatably
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Instance,
    Loop,
    Mutable,
    Object,
    Scope,
    Switch,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled, Transform
from dynamolint.analysis.interpreter import modules, names
from dynamolint.analysis.models.torch import (
    break_bans,
    flags,
    origins,
    stances,
    submodules,
    switches,
)
from dynamolint.analysis.models.torch.kinds import is_fullgraph, uses_inductor
from dynamolint.analysis.syntax import words
from dynamolint.analysis.syntax.places import Place
from dynamolint.analysis.syntax.sources import Site
from dynamolint.api.fixes.editor import CannotFixError, Editor
from dynamolint.api.fixes.scopes import Scopes, scopes_of
from dynamolint.api.recording import Claim, Recorder

_State = TypeVar("_State")


_NOWHERE = Place("", 0, 0, 0, 0)


class Context:
    """The walk at one node. What a check learns through it, a replayed call depends on too."""

    __slots__ = ("_frame", "_recorder", "node")

    def __init__(self, frame: Frame, node: cst.CSTNode, recorder: Recorder) -> None:
        self._frame = frame
        self._recorder = recorder
        self.node = node

    @property
    def site(self) -> Site:
        """The present node, with its file."""
        return self._frame.site(self.node)

    def value(self, node: cst.CSTNode) -> Value:
        """Return the value that an expression in the present function had last."""
        return self._frame.values.get(id(node), UNKNOWN)

    def variable(self, name: cst.Name) -> Value:
        """Return what a name stands for at this point, even if it has not been read yet."""
        return names.load(self._frame, name)

    def parent(self, node: cst.CSTNode) -> cst.CSTNode | None:
        """Return the node that holds this one, within the present function."""
        syntax, function = self._frame.source.syntax, self._frame.function
        return syntax.parents(function.node if function else syntax.tree).get(id(node))

    def are_same(self, first: cst.BaseExpression, second: cst.BaseExpression) -> bool:
        """Whether two expressions surely stand for one object."""
        return origins.are_same(self._frame, first, second)

    def code(self, node: cst.CSTNode | Site | None = None) -> str:
        """Return a node's code on one line, for a message."""
        return quoted(node if isinstance(node, Site) else self._frame.site(node or self.node))

    def memory(self, kind: Callable[[], _State]) -> _State:
        """Return, to change it, the object of this kind that the rule keeps for one root.

        No call that is under way can be replayed afterwards, so `recall` is for merely looking.
        """
        self._frame.run.revise((self._recorder, kind))
        return self.recall(kind)

    def recall(self, kind: Callable[[], _State]) -> _State:
        """Return the same object, only to read it."""
        self._frame.run.consult((self._recorder, kind))
        memory = self._recorder.memory
        if kind not in memory:
            memory[kind] = kind()
        found: _State = memory[kind]
        return found

    def mark(self, value: Mutable, label: Hashable, content: Hashable) -> None:
        """Put a label on an object, unless it has it. A replayed call does so too."""
        repeatably(self._frame, self._recorder.mark, value, (label, content))

    @property
    def marks(self) -> dict[Value, dict[Hashable, Any]]:
        """The rule's labels with their contents, by object. They may be taken off."""
        self._frame.run.footprint.lose_track()
        return self._recorder.marks

    def attribute(self, owner: Object, name: str) -> Value | None:
        """Return what has been stored on an object itself."""
        held = owner.attributes.get(name)
        self._frame.run.footprint.read(owner, name, held)
        return held

    def descendants(self, module: Value) -> list[Value]:
        """Return a module and all the modules below it."""
        return submodules.descendants(self._frame, module)

    @property
    def is_traced(self) -> bool:
        """Whether this is compiled code."""
        return self._frame.entry is not None

    @property
    def wrapper(self) -> Compiled | None:
        """The compiled object whose call is being traced."""
        return self._frame.entry.wrapper if self._frame.entry else None

    @property
    def fullgraph(self) -> bool:
        """Whether the present call is compiled with `fullgraph=True`."""
        return is_fullgraph(self.wrapper)

    @property
    def ban(self) -> BreakBan | None:
        """What makes a graph break raise at this point, apart from `fullgraph=True`."""
        return break_bans.ban_at(self._frame) if self._frame.entry else None

    @property
    def device(self) -> str | None:
        """Under CUDA graphs, where the arguments of the present compiled call are."""
        return self._frame.entry.device if self._frame.entry else None

    def option(self, name: str) -> object:
        """Return an argument of `torch.compile`, or None if it is not given or not constant."""
        return constant_of(self.wrapper.keywords.get(name)) if self.wrapper else None

    def flag(self, name: str) -> bool:
        """Whether a flag of `torch._dynamo.config` may have been turned on."""
        switch = self.switch(f"{flags.DYNAMO}{name}")
        return switch is not None and truth(switch.value) is not False

    def setting(self, name: str) -> object:
        """Return the constant that such a flag has surely been set to, or else None."""
        return switches.sure_value(self._frame, f"{flags.DYNAMO}{name}")

    def listed(self, name: str) -> list[Value]:
        """Return what such a flag may hold, if it is a set of functions."""
        return flags.members(self.switch(f"{flags.DYNAMO}{name}"))

    def switch(self, name: str) -> Switch | None:
        """Return the state of a mode or a config flag, if the program has set it."""
        return self._frame.run.switch(name)

    @property
    def transforms(self) -> tuple[Transform, ...]:
        """The transforms in force, the outermost first."""
        return self._frame.run.mode.transforms

    def region(self, kind: str) -> Region | None:
        """Return the innermost `hook`, `checkpoint` or `cache` that this code runs for."""
        return next((r for r in reversed(self._frame.run.mode.regions) if r.kind == kind), None)

    def outlives_call(self, value: Value) -> bool:
        """Whether an object, or the scope of a variable, is older than the compiled call."""
        entry = self._frame.entry
        return entry is not None and isinstance(value, Mutable) and value.born < entry.began

    def is_of_this_call(self, size: Size) -> bool:
        """Whether a size was marked for the present compiled call, or its data decided it."""
        return self._frame.entry is not None and size.call == self._frame.entry.began

    def is_made_during(self, value: Mutable, period: Loop | Region) -> bool:
        """Whether an object was made after a loop or a region began."""
        if isinstance(period, Loop):
            self._frame.run.footprint.lose_track(period.began)
        return value.born > period.began

    def is_older(self, first: Mutable, second: Mutable) -> bool:
        """Whether one object was made before another."""
        return first.born < second.born

    def is_rebuilt_with(self, module: Instance, wrapper: Compiled) -> bool:
        """Whether a module's own code compiled this part, or its constructor was given it."""
        parts = options_of(wrapper.target, Instance)
        if not parts or any(part.born < module.born for part in parts):
            return True
        frame, owners = wrapper.made_in, module.cls.ancestors
        while frame.caller and not (frame.function and frame.function.owner in owners):
            frame = frame.caller
        return frame.caller is not None

    def attachments(self, name: str) -> list[Attachment]:
        """Return the places where an attribute of this name was set on some tensor."""
        self._frame.run.consult((Attachment, name))
        return self._frame.run.compiling.attachments.get(name, [])

    def project_uses(self, word: str) -> bool:
        """Whether any code of the project has this in a name or a string."""
        return words.is_used_in_project(self._frame.run.sources, word)

    def project_scopes(self, *words: str) -> Iterator[Scopes]:
        """Yield, for a fix, the names of each file of the project that has one of these words."""
        sources = self._frame.run.sources
        for path in dict.fromkeys(path for word in words for path in sources.files_with(word)):
            source = sources.parsed(path)
            if source is None:
                raise CannotFixError
            yield scopes_of(source.syntax)

    def file_uses(self, word: str) -> bool:
        """Whether the code of the present file has this in a name or a string."""
        return words.is_used_in(self._frame.source, word)

    def establish(self, fact: str) -> None:
        """Void the reports, of any root, that were made `unless` this fact."""
        self._frame.run.facts.add(fact)

    @property
    def has_wrappers(self) -> bool:
        """Whether the program has compiled anything so far."""
        self._frame.run.footprint.probes[_has_wrappers, None] = None
        return _has_wrappers(self._frame, None)

    def is_new_for_call(self, value: Mutable) -> bool:
        """Whether an object may be made anew for each compiled call."""
        entry = self._frame.entry
        is_given = self._frame.run.is_assuming or (entry is not None and entry.is_guess)
        is_in_loop = entry is not None and any(loop.began < value.born for loop in entry.loops)
        return is_in_loop or (is_given and value.born > 0)

    @property
    def is_in_script(self) -> bool:
        """Whether the walk began at a module body, or at a function that needs no arguments."""
        self._frame.run.footprint.lose_track()
        frame = self._frame
        while frame.caller is not None and frame.caller.caller is not None:
            frame = frame.caller
        is_called = frame.caller is None or not frame.caller.is_caller_unseen
        return is_called or all(one.default for one in (frame.facts.named if frame.facts else ()))

    @property
    def body(self) -> Body | None:
        """The innermost kernel, branch or loop body that an operator runs here."""
        region = self.region("body")
        return region.subject if region and isinstance(region.subject, Body) else None

    def is_global(self, name: cst.Name) -> bool:
        """Whether no function around this point binds a name."""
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
        self._frame.run.footprint.lose_track()
        for frame, node in frames_outward(self._frame, self.node):
            if frame.function is None or not frame.function.name.endswith(".__init__"):
                callee = frame.values.get(id(getattr(node, "func", None)), UNKNOWN)
                return frame.site(node) if len(callee.options) == 1 else None
        return None

    @property
    def function(self) -> cst.CSTNode | None:
        """The `def` or lambda that is being walked."""
        return self._frame.function.node if self._frame.function else None

    def blocks(self) -> Iterator[tuple[Block, Site]]:
        """Yield what encloses this point, innermost first, as far out as the compiled call."""
        self._frame.run.footprint.lose_track()
        for outer, _ in frames_outward(self._frame, self.node):
            enclosing = (block for block in reversed(outer.blocks) if block.encloses)
            yield from ((block, outer.site(block.node)) for block in enclosing)

    def leave_unchecked(self, reason: str, *, help: str) -> None:
        """List the present node as unchecked, where the source cannot show whether it will fail."""
        gaps.note(self._frame, self.node, "hazard", f"{reason}\n{help}")

    @property
    def has_gradients(self) -> bool:
        """Whether gradients may be on."""
        return switches.has_gradients(self._frame)

    def report(
        self,
        at: cst.CSTNode | Site,
        message: str,
        *,
        help: str,
        witness: str,
        row: str = "",
        wrapper: Compiled | None = None,
        via: tuple[Site, str] | None = None,
        is_accepted: bool = False,
        exceeds_limit: bool = False,
        fix: Callable[[Editor], Rewrite] | None = None,
        is_fix_at_site: bool = False,
        unless_called: bool = False,
        unless: str | Callable[[], bool] | None = None,
    ) -> None:
        """Report a fault of the form that `witness` shows, on the releases of its probed `row`.

        Eager code names the `wrapper` concerned, and `via` adds one more step to the trace. With
        `unless_called`, the report is void if any root calls what that compile site makes, and with
        `unless`, if any root establishes that fact, or if that function says so when this one ends.
        A fix edits the present file, or with `is_fix_at_site` that of `at`.
        """
        frame, recorder, ban = self._frame, self._recorder, self.ban
        if ban and ban.only and (recorder.name not in ban.only or witness in ban.spared):
            return
        run, site = frame.run, at if isinstance(at, Site) else frame.site(at)
        wrapper = wrapper or self.wrapper
        fact = None if callable(unless) else unless
        if wrapper is not None and (unless_called or run.compiling.is_guessing):
            fact = fact_of_call(wrapper.site.place)
        sighting = Sighting(
            recorder.name,
            _NOWHERE,
            message,
            help,
            witness,
            fullgraph=is_fullgraph(wrapper),
            assumed=run.is_assuming,
            is_accepted=is_accepted,
            warns_on_old_releases=recorder.warns_on_old_releases,
            unless=fact,
            inductor=uses_inductor(wrapper),
            row=row,
            has_guards=wrapper is None or wrapper.has_guards,
            ban=ban,
            no_recompiling=stances.against_recompiling(frame),
            is_suppressed=self.is_traced and not ban and self.flag("suppress_errors"),
            exceeds_limit=exceeds_limit,
        )
        is_fixable = (is_fix_at_site or site.source is frame.source) and not site.source.is_foreign
        claim = Claim(
            run,
            recorder,
            site,
            sighting,
            wrapper,
            via,
            has_notes=site.node is self.node or not isinstance(at, Site),
            unless=unless if callable(unless) else None,
            rewrite=partial(_attempt, fix, frame, site) if fix and is_fixable else None,
        )
        if callable(unless):
            run.footprint.lose_track()  # it asks about one object, which a replay may replace
        make_report(run, claim.subject, claim.deliver, route_to(frame, self.node))
        claim.rewrite = None  # the frame has moved on by the time of any replay


Check = tuple[Callable[[Any, Context], None], Recorder]


class Checks(list[Check]):
    """The checks of one kind of event. They share one context, as most return at once."""

    def show(self, subject: Any, frame: Frame, node: cst.CSTNode) -> None:
        """Give each of them a node or an event."""
        context = Context(frame, node, self[0][1])
        for check, context._recorder in self:
            check(subject, context)


def _attempt(fix: Callable[[Editor], Rewrite], frame: Frame, site: Site) -> Rewrite | None:
    if site.source is not frame.source:
        frame = Frame(frame.run, modules.load(frame.run, site.source.path), site.source, Scope())
    try:
        return fix(Editor(frame))
    except CannotFixError:
        return None


def _has_wrappers(frame: Frame, subject: None) -> bool:
    return bool(frame.run.compiling.wrappers)
