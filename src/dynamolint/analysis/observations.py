"""What a walk finds, as plain data that can cross processes and be cached."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

SKIPS_FRAME = "a break in"
"""How a note begins that holds only where the effect is a graph break."""


class Place(NamedTuple):
    """An absolute path. Lines and columns count from 1, and the end column is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


def fact_of_call(site: Place) -> str:
    return f"what is compiled at {site.path}:{site.line}:{site.column} is called"


class Hop(NamedTuple):
    path: str
    line: int
    name: str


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


class SiteVisit(NamedTuple):
    """A compile site, as one root saw it."""

    place: Place
    label: str
    target: str | None
    fullgraph: bool
    calls: tuple[tuple[Hop | None, Hop], ...]
    """Each caller and callee in its traced code. The outermost have no caller."""


@dataclass
class Observations:
    sightings: list[Sighting] = field(default_factory=list)
    visits: list[SiteVisit] = field(default_factory=list)
    entered: list[tuple[str, str]] = field(default_factory=list)
    """The top-level functions and classes that were walked, by path and name."""
    compiled_in: list[tuple[str, str]] = field(default_factory=list)
    """Those of them in which the walk reached a compile site."""
    facts: list[str] = field(default_factory=list)
    is_incomplete: bool = False
    failure: str | None = None
    """What went wrong inside dynamolint."""
