"""Climbing from the units that name `compile` to those that use them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from dynamolint.analysis import policy
from dynamolint.analysis.planning.callers import Callers, Global
from dynamolint.analysis.planning.plans import Root
from dynamolint.analysis.syntax.control_flow import SELF_CONTAINED
from dynamolint.analysis.syntax.indexes import OWN, Index, Unit, Use
from dynamolint.analysis.syntax.outlines import MODULE_BODY, OTHER_COMPILERS
from dynamolint.analysis.syntax.root_words import is_framework, root_words
from dynamolint.project.project import Project
from dynamolint.project.root import is_test


class Climb:
    """Finds the units that lead to a compile site, and the names in each that lead there."""

    def __init__(
        self, callers: Callers, index_of: Callable[[Path], Index], project: Project
    ) -> None:
        self._callers = callers
        self._index_of = index_of
        self._root_folder = project.root
        self._compile_words = project.compile_words
        self._is_test = cache(lambda path: is_test(path, project.root))
        self._words: dict[Global, set[str]] = defaultdict(set)

    def waves(self, paths: Iterable[Path]) -> list[list[Root]]:
        """Return the roots above the sites in these files, callers before what they call."""
        for path in paths:
            self._add_seeds(path)
        # Each climb sees only its own words, so that the order of the files decides nothing.
        climbs = [self._climb(seed, words) for seed, words in self._words.items()]
        for found in climbs:
            for unit, words in found.items():
                self._words[unit] |= words
        units = {unit for unit in self._words if not self._repeats_a_script(unit)}
        above = {unit: self._users(unit, self._words[unit]) for unit in units}
        for users in above.values():
            for user in users.keys() & units:
                self._words[user] |= users[user]
        callers = {unit: users.keys() & units for unit, users in above.items()}
        onward: dict[Global, set[str]] = defaultdict(set)
        for unit in units:
            for user in {unit, *_all_above(unit, callers, units)}:
                onward[user] |= self._words[unit]
        commands = self._commands(callers)
        return [
            [self._root(one, onward[one], commands) for one in wave]
            for wave in _callers_first(callers)
        ]

    def add_users(self, path: Path, name: str) -> None:
        """Take the units of a file that use an imported name for compile sites."""
        index = self._index_of(path)
        for unit, held in index.units.items():
            found = [use for use in held.uses if name in use.members.split(".")]
            found += [
                use
                for use in index.imports
                if use.members == name and Use(OWN, use.spelling, use.spelling) in held.uses
            ]
            if found:
                self._words[path, unit].update(use.spelling for use in found)

    def _commands(self, callers: Mapping[Global, set[Global]]) -> frozenset[str]:
        """Return the functions that one of the program's own scripts leads to."""
        own = {unit for unit in callers if not self._is_test(unit[0])}
        return frozenset(
            f"{unit[0]}:{unit[1]}"
            for unit in own
            if unit[1] != MODULE_BODY and not self._unit(unit).is_class
            if any(name == MODULE_BODY for _, name in _all_above(unit, callers, own))
        )

    def _unit(self, unit: Global) -> Unit:
        return self._index_of(unit[0]).units[unit[1]]

    def _add_seeds(self, path: Path) -> None:
        index = self._index_of(path)
        # A framework's words stand in for its source, which here leads to its own `compile`.
        needless = root_words() if self._is_of_framework(path) else frozenset()
        for name, unit in index.units.items():
            if words := set(unit.words) - needless:
                self._words[path, name].update(words)
        # Other files may import `compile` from this one, under the name that it has here.
        for use in index.imports:
            is_alias = use.members in self._compile_words and use.spelling != use.members
            if is_alias and use.module not in OTHER_COMPILERS:
                for user, spellings in self._callers.of((path, use.spelling)).items():
                    self._words[user] |= spellings

    def _is_of_framework(self, path: Path) -> bool:
        homes = (self._root_folder, self._root_folder / "src")
        packages = (up for up in path.parents if up.parent in homes and is_framework(up.name))
        return any((package / "__init__.py").is_file() for package in packages)

    def _climb(self, seed: Global, words: set[str]) -> dict[Global, set[str]]:
        """Return the callers of a unit, and theirs, for as long as they are few."""
        reached, frontier = {seed: set(words)}, [seed]
        # Each caller of a project's own wrapper is a compile site in its own right.
        unit = self._unit(seed)
        is_wrapper = unit.calls_compile and not unit.is_class and seed[1] != MODULE_BODY
        # An operator that compiles its own body needs callers only for its arguments.
        steps = policy.CALLERS_OF_AN_OPERATOR if words <= SELF_CONTAINED else math.inf
        while frontier and (steps := steps - 1) >= 0:
            found: dict[Global, set[str]] = defaultdict(set)
            for callee in frontier:
                for user, spellings in self._users(callee, reached[callee]).items():
                    found[user] |= spellings
            new = found.keys() - reached.keys()
            room = max(policy.CALLERS_OF_A_SITE + 1 - len(reached), 0)
            is_crowded = len(new) > room and not is_wrapper
            if is_crowded:
                new = self._nearest(new, frontier, min(room, policy.CALLERS_OF_A_CROWD))
            # A module body can gain a word, and with it another global that leads to the site.
            grown = {one for one in found.keys() & reached.keys() if found[one] - reached[one]}
            for user in new | grown:
                reached.setdefault(user, set()).update(found[user])
            frontier, is_wrapper = [] if is_crowded else sorted(new | grown), False
        return reached

    def _nearest(self, crowd: set[Global], callees: list[Global], room: int) -> set[Global]:
        """Choose by the code alone: the same file, then no class, then the smallest."""
        homes = {path for path, _ in callees}

        def rank(user: Global) -> tuple[object, ...]:
            unit = self._unit(user)
            return user[0] not in homes, unit.is_class, unit.size, len(unit.uses), user[1]

        # Of callers that only their files tell apart, all are taken or none.
        ranks = sorted(map(rank, crowd))
        return {user for user in crowd if rank(user) < ranks[room]}

    def _users(self, unit: Global, words: set[str]) -> dict[Global, set[str]]:
        users: dict[Global, set[str]] = defaultdict(set)
        for name in self._exported(unit, words):
            for user, spellings in self._callers.of((unit[0], name)).items():
                if user != unit:
                    users[user] |= spellings
        return users

    def _exported(self, unit: Global, words: set[str]) -> set[str]:
        """Return the names by which other code reaches a unit."""
        if unit[1] != MODULE_BODY:
            return {unit[1]}
        bindings = self._index_of(unit[0]).bindings
        made_from = {name: set(_names_in(binding)) for name, binding in bindings.items()}
        found: set[str] = set()
        while new := {name for name in bindings if made_from[name] & (words | found)} - found:
            found |= new
        return found

    def _is_launched(self, unit: Global) -> bool:
        """Whether its own file calls it just as a root would."""
        is_called = unit[1] != MODULE_BODY and self._index_of(unit[0]).launched == unit[1]
        return is_called and not self._unit(unit).takes_arguments

    def _repeats_a_script(self, unit: Global) -> bool:
        """Whether it only launches a function that another root launches too."""
        index = self._index_of(unit[0])
        use = Use(OWN, index.launched, index.launched)
        return index.is_launcher and any(
            self._is_launched(other)
            and (other[0], MODULE_BODY) in self._words
            and self._callers.spellings(unit[0], use, other)
            for other in self._words
        )

    def _root(self, unit: Global, onward: set[str], commands: frozenset[str]) -> Root:
        has_switch = unit[1] != MODULE_BODY and not self._is_launched(unit)
        calls_compile = has_switch and self._unit(unit).calls_compile
        words = frozenset(self._words[unit])
        sites = tuple(self._unit(unit).sites) if calls_compile else ()
        root = Root("unit", *unit, words, calls_compile, onward=frozenset(onward), sites=sites)
        return root._replace(commands=commands) if self._is_test(unit[0]) else root


def _names_in(unit: Unit) -> Iterator[str]:
    yield from unit.words
    for use in unit.uses:
        yield from (use.spelling, *use.members.split("."))


def _callers_first(callers: Mapping[Global, set[Global]]) -> list[list[Global]]:
    """A circle of callers goes in one wave, once nothing outside it is left to call it."""
    waves = []
    remaining = set(callers)
    while remaining:
        ready = {unit for unit in remaining if callers[unit].isdisjoint(remaining)}
        if not ready:
            above = {unit: _all_above(unit, callers, remaining) for unit in remaining}
            ready = {unit for unit in remaining if all(unit in above[one] for one in above[unit])}
        waves.append(sorted(ready))
        remaining -= ready
    return waves


def _all_above(
    unit: Global, callers: Mapping[Global, set[Global]], among: set[Global]
) -> set[Global]:
    pending, found = [unit], set[Global]()
    for one in pending:
        new = (callers[one] & among) - found
        pending += new
        found |= new
    return found
