"""Choosing the roots of the walk from the text alone, so that most files are never parsed."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from dynamolint.analysis import policy
from dynamolint.analysis.planning.plans import Plan, Root
from dynamolint.analysis.syntax.outlines import MODULE_BODY, Outline, importers_in, units_of
from dynamolint.analysis.syntax.root_words import root_words
from dynamolint.project.project import Project
from dynamolint.project.text import code_only

_SMALL_BATCH, _LARGE_BATCH, _MANY_FILES = 8, 28, 500
_MODULE_MARKS = frozenset({"Module", "Sequential", "ModuleList", "ModuleDict", "forward"})
_DYNAMO_WORDS = frozenset({"optimize", "optimize_assert"})
_CLASS = re.compile(r"^class\b", re.MULTILINE)
_DECORATOR = re.compile(r"^\s*@.*", re.MULTILINE)

_Unit = tuple[Path, str]


class Planner:
    def __init__(
        self, project: Project, outlines: Mapping[Path, Outline], text_of: Callable[[Path], str]
    ) -> None:
        self._project = project
        self._outlines = outlines
        self._text_of = text_of
        self._units = cache(lambda path: units_of(text_of(path)))
        self._code = cache(lambda path: code_only(text_of(path)))
        self._studied: set[Path] = set()
        self._searches: set[tuple[str, str]] = set()
        self._importers = importers_in(outlines)

    def plan(self) -> Plan:
        root, entries = self._project.root, self._project.settings.entry_points
        declared = [Root("declared", root, entry.name) for entry in entries]
        waves = [declared, *self._compiled_waves()]
        studied = sorted(map(str, self._studied))
        return Plan(waves, self._assumed_roots(), studied, sorted(self._searches))

    def still_holds(self, plan: Plan, edited: set[Path]) -> bool:
        """Whether a plan outlasts edits to these files that left their outlines as they were."""
        return edited.isdisjoint(map(Path, plan.studied)) and not any(
            name in self._text_of(path)
            for name, home in plan.searches
            for path in edited & self._possible_users(name, Path(home))
        )

    def _compiled_waves(self) -> list[list[Root]]:
        """Return the units that lead to a compile site, callers before what they call."""
        words: dict[_Unit, set[str]] = defaultdict(set)
        for path in (path for path, outline in self._outlines.items() if outline.may_compile):
            self._studied.add(path)
            is_old_style = "dynamo" in self._code(path)
            known = self._project.compile_words | root_words()
            for word in known | (_DYNAMO_WORDS if is_old_style else set()):
                for unit, spelling in self._mentions_in(path, word):
                    words[unit].add(spelling)
            # Other files may import `compile` from this one, under the name that it has here.
            for alias in self._aliases(path, "compile"):
                for unit, spelling in self._mentions(alias, path, None):
                    words[unit].add(spelling)
        callers: dict[_Unit, set[_Unit]] = defaultdict(set)
        for seed in list(words):
            self._climb(seed, words, callers)
        return [
            [
                Root("unit", *unit, frozenset(words[unit]), self._calls_compile(unit))
                for unit in wave
            ]
            for wave in _callers_first(words, callers)
        ]

    def _climb(
        self, seed: _Unit, words: dict[_Unit, set[str]], callers: dict[_Unit, set[_Unit]]
    ) -> None:
        """Add the callers of a unit, and theirs, for as long as they are few."""
        reached, frontier = {seed}, [seed]
        # Each caller of a project's own wrapper is a compile site in its own right.
        is_wrapper = self._calls_compile(seed) and not _CLASS.search(self._units(seed[0])[seed[1]])
        room = None if is_wrapper else policy.CALLERS_OF_A_SITE
        while frontier:
            found = [
                (unit, mention)
                for unit in frontier
                for name in self._exported(unit, words[unit])
                for mention in self._mentions(name, unit[0], room)
                if mention[0] != unit
            ]
            new = sorted({caller for _, (caller, _) in found} - reached)
            if room is not None and len(new) > room:
                return
            for unit, (caller, spelling) in found:
                words[caller].add(spelling)
                callers[unit].add(caller)
            reached.update(new)
            frontier, room = new, max(policy.CALLERS_OF_A_SITE - len(reached), 0)

    def _mentions(self, name: str, home: Path, room: int | None) -> list[tuple[_Unit, str]]:
        """Return the units that use a name from `home`. Only its own count if there are many."""
        self._searches.add((name, str(home)))
        pattern = re.compile(rf"\b{re.escape(name)}\b")
        others = sorted(p for p in self._possible_users(name, home) if name in self._text_of(p))
        self._studied.update(others)
        others = [path for path in others if pattern.search(self._code(path))]
        others = [] if room is not None and len(others) > policy.CALLERS_OF_A_SITE else others
        users = [home, *(path for path in others if name not in self._units(path))]
        return [mention for path in users for mention in self._mentions_in(path, name)]

    def _possible_users(self, name: str, home: Path) -> set[Path]:
        ways = (name, home.stem, home.parent.name, "*")
        return {path for way in ways for path in self._importers.get(way, ())} - {home}

    def _aliases(self, path: Path, word: str) -> list[str]:
        return [alias for name, alias in self._outlines[path].aliases if name == word]

    def _mentions_in(self, path: Path, word: str) -> list[tuple[_Unit, str]]:
        return [
            ((path, name), spelling)
            for spelling in (word, *self._aliases(path, word))
            for name, code in self._units(path).items()
            if spelling in code and re.search(rf"\b{re.escape(spelling)}\b", code)
        ]

    def _calls_compile(self, unit: _Unit) -> bool:
        path, name = unit
        outline = self._outlines[path]
        if name == MODULE_BODY or not outline.may_compile:
            return False
        bare = self._aliases(path, "compile") + ["compile"] * ("compile" in outline.imported)
        call = "|".join([r"\.\s*compile\b", *(rf"(?<![\w.]){word}\s*[(,]" for word in bare)])
        return re.search(call, _DECORATOR.sub("", self._units(path)[name])) is not None

    def _exported(self, unit: _Unit, words: Iterable[str]) -> list[str]:
        """Return the names by which other code reaches a unit."""
        path, name = unit
        if name != MODULE_BODY:
            return [name]
        leads = "|".join(map(re.escape, sorted(words)))
        code = self._units(path)[name].partition("__name__")[0]
        binding = rf"^\s*(\w+)\s*(?::[^=\n]*)?=[^\n]*\b(?:{leads})\b"
        decorated = rf"^\s*@[^\n]*\b(?:{leads})\b[^:]*?\bdef\s+(\w+)"
        found = (re.findall(pattern, code, re.MULTILINE) for pattern in (binding, decorated))
        return sorted({name for names in found for name in names})

    def _assumed_roots(self) -> list[Root]:
        """Return the files that define a module, a hook or a dict with attributes of its own."""
        heirs: dict[str, set[str]] = defaultdict(set)
        for outline in self._outlines.values():
            for name, bases in outline.classes:
                for base in bases:
                    heirs[base].add(name)
            for name, alias in outline.aliases:
                heirs[name].add(alias)
        modules = _closure(_MODULE_MARKS, heirs)
        chosen = [
            path
            for path, outline in self._outlines.items()
            if outline.has_hook_or_dict or any(name in modules for name, _ in outline.classes)
        ]
        return [Root("assumed", b[0], companions=tuple(b[1:])) for b in _batches(chosen)]


def _batches(paths: list[Path]) -> list[list[Path]]:
    """A batch ends by the name of a file, so that a new file disturbs only its own batch."""
    usual = _SMALL_BATCH if len(paths) < _MANY_FILES else _LARGE_BATCH
    batches: list[list[Path]] = []
    for path in paths:
        tail = f"{path.parent.name}/{path.name}".encode(errors="replace")
        size = len(batches[-1]) if batches else 2 * usual
        if size == 2 * usual or (size > usual // 2 and zlib.crc32(tail) % (usual // 2) == 0):
            batches.append([])
        batches[-1].append(path)
    return batches


def _closure(start: Iterable[str], following: Mapping[str, set[str]]) -> set[str]:
    pending = list(start)
    found = set(pending)
    for name in pending:
        new = following.get(name, set()) - found
        pending += new
        found |= new
    return found


def _callers_first(units: Iterable[_Unit], callers: dict[_Unit, set[_Unit]]) -> list[list[_Unit]]:
    waves = []
    remaining = set(units)
    while remaining:
        waiting = {unit: len(callers[unit] & remaining) for unit in remaining}
        fewest = min(waiting.values())
        waves.append(sorted(unit for unit in remaining if waiting[unit] == fewest))
        remaining.difference_update(waves[-1])
    return waves
