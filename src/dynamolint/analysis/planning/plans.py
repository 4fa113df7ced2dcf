"""Where the walks of a project begin, as plain data that can be cached."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from dynamolint.analysis.syntax.outlines import MODULE_BODY


class Root(NamedTuple):
    kind: Literal["unit", "declared", "assumed", "syntax"]
    path: Path
    name: str = MODULE_BODY
    """A top-level function or class, or the dotted name of a declared entry point."""
    words: frozenset[str] = frozenset()
    """The names in it that lead to a compile site, or the options that an entry point inherits."""
    calls_compile: bool = False
    """It calls `compile` in its body, where a caller's arguments may switch that off."""
    companions: tuple[Path, ...] = ()
    """More files to treat as `path` is. They share one walk of the helpers that they all use."""
    onward: frozenset[str] = frozenset()
    """The names that lead on to a compile site, in it and in the units that it calls."""
    sites: tuple[int, ...] = ()
    """The lines of its own sites, all of which other roots must reach to stand in for it."""
    commands: frozenset[str] = frozenset()
    """For a test, the functions that a script's walk covers, each as `path:name`."""
    flags: tuple[tuple[str, bool], ...] = ()
    """Config flags that are taken to be set before it runs, to try what they would change."""

    @property
    def key(self) -> str:
        words = (" ".join(sorted(names)) for names in (self.words, self.onward, self.commands))
        others = map(str, (*self.companions, *self.flags))
        return "\n".join([self.kind, str(self.path), self.name, *words, *others])


class Plan(NamedTuple):
    waves: list[list[Root]]
    """The declared entry points and the units that lead to a compile site, callers first."""
    assumed: list[Root]
    studied: list[str]
    """The files whose code it depends on, beyond their outlines."""
    searches: list[str]
    """The names whose users were looked for."""
    listed: dict[str, str]
    """The folders in which imports were looked for, with the digests of their listings."""

    def outlasts(self, edited: set[Path], text_of: Callable[[Path], str]) -> bool:
        """Whether it holds after edits to these files that left their outlines as they were."""
        return edited.isdisjoint(map(Path, self.studied)) and not any(
            name in text_of(path) for path in edited for name in self.searches
        )
