"""What a walk finds, as plain data that can cross processes and be cached."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from dynamolint.analysis.syntax.inputs import Inputs
from dynamolint.analysis.syntax.places import Place

SKIPS_FRAME = "a break in"
"""How a note begins that holds only where the effect is a graph break."""


def fact_of_call(site: Place) -> str:
    """Return the fact that some root calls what a compile site makes."""
    return f"what is compiled at {site.path}:{site.line}:{site.column} is called"


class Hop(NamedTuple):
    """One step of a trace."""

    path: str
    line: int
    name: str


class Rewrite(NamedTuple):
    """A fix, as the new texts of some places."""

    title: str
    is_safe: bool
    edits: tuple[tuple[Place, str], ...]
    since: str
    """The oldest release that has all that the new code uses."""


class Cause(NamedTuple):
    """The statement of a library that a sighting in the project's own code comes of."""

    path: str
    line: int
    in_package: str
    """Its file, from the name of the package on."""
    is_traced: bool
    avoidance: str
    """The argument or setting that keeps a call away from it, if the source shows one."""


class BreakBan(NamedTuple):
    """Why a graph break raises in some code, and the witness that shows on which releases."""

    rule: str
    witness: str
    """One of that rule's. Where it crashes, so does any rule's graph break under this ban."""
    reason: str
    """The end of "a graph break raises here, because"."""
    only: tuple[str, ...] = ()
    """Where code is run and not traced, the rules whose faults still happen. Empty means all."""
    spared: tuple[str, ...] = ()
    """The witnesses of those rules whose faults do not."""


class Sighting(NamedTuple):
    """One rule saw one form of its fault. The releases that it harms are looked up later."""

    rule: str
    place: Place
    message: str
    help: str = ""
    witness: str = ""
    trace: tuple[Hop, ...] = ()
    notes: tuple[str, ...] = ()
    fullgraph: bool = False
    assumed: bool = False
    is_accepted: bool = False
    """A graph break here is normally put up with."""
    warns_on_old_releases: bool = False
    unless: str | None = None
    """A fact. The sighting is void if any root of the project establishes it."""
    rewrite: Rewrite | None = None
    inductor: bool = False
    """The compile site is known to use Inductor."""
    in_sibling: Place | None = None
    """Where the fault itself is, if that is in another project of the repository."""
    certainty: str = "certain"
    conditions: tuple[str, ...] = ()
    has_foreign_condition: bool = False
    """It depends on a test in third-party code that may fail."""
    has_guards: bool = True
    """The compile site can recompile."""
    cause: Cause | None = None
    ban: BreakBan | None = None
    no_recompiling: str = ""
    """The switch that makes recompiling an error here."""
    is_suppressed: bool = False
    """It is in traced code, where `suppress_errors` may catch what it raises."""
    exceeds_limit: bool = False
    """It is sure to be compiled more often than the recompile limit allows."""
    row: str = ""
    """The probed call whose results stand in for those of the witness."""


class Unresolved(NamedTuple):
    """What is known of a target that has no name."""

    cause: str
    """That of its `Reason`. A library's model has `stock`, or `checkpoint` if that is read."""
    subject: str
    imported: tuple[str, ...] = ()
    """The files that the program around the site imports."""
    is_open: bool = False
    """Its class may be in a file that no statement imports."""


class SiteVisit(NamedTuple):
    """A compile site, as one root saw it."""

    place: Place
    label: str
    target: str | None
    fullgraph: bool
    calls: tuple[tuple[Hop | None, Hop], ...]
    """Each caller and callee in its traced code. The outermost have no caller."""
    settings: tuple[tuple[str, Any], ...] = ()
    """Its constant options and config flags."""
    unresolved: Unresolved | None = None
    blocks: tuple[tuple[str, str], ...] = ()
    """The dotted name of each list of repeated blocks in its target, with a class of those."""


GapCause = Literal[
    "unread", "unknown", "inside", "choices", "depth", "distant", "repeated", "hazard"
]


class Gap(NamedTuple):
    """A call in compiled code that the walk could not follow."""

    place: Place
    cause: GapCause
    subject: str
    """What is called: its expression, or the dotted name of what is unread or distant.

    Of a hazard, it is a rule's reason and its help, on a line each.
    """
    site: Place
    is_guess: bool
    """This root saw no call of the compiled object, so another may know its arguments."""
    owner: str = ""
    """The class or function that makes the call."""


@dataclass
class Observations:
    """All that the walk of one root found, and what it depended on."""

    sightings: list[Sighting] = field(default_factory=list)
    visits: list[SiteVisit] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    entered: list[tuple[str, str]] = field(default_factory=list)
    """The top-level functions and classes that were walked, by path and name."""
    compiled_in: list[tuple[str, str]] = field(default_factory=list)
    """Those of them in which the walk reached a compile site."""
    facts: list[str] = field(default_factory=list)
    broken_configs: dict[str, str] = field(default_factory=dict)
    """The config files that could not be used, and why."""
    is_incomplete: bool = False
    failure: str | None = None
    """What went wrong inside dynamolint."""
    inputs: Inputs | None = None
    """The cache takes these from a walk that has just ended."""
