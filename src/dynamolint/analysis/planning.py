"""Choosing the roots of the walk from the text alone, so that most files are never parsed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from dynamolint.project.project import Project
from dynamolint.project.text import code_only

MODULE_BODY = ""

_MAX_MENTIONING_FILES = 30
_MAX_CLIMB = 8
_STATEMENT = re.compile(r"^(?:(?:async\s+)?(?:def|class)[\s\\]+(\w+)|[^\W\d]|@)", re.MULTILINE)
_NOT_TORCHS_COMPILE = re.compile(r"\b(?:re|regex|py_compile|sre_compile)\s*\.\s*compile\b")
_CLASS = re.compile(r"\bclass[\s\\]+(\w+)\s*(?:\[[^\]]*\])?\s*\(([^:]*)\)\s*:")
_ALIAS = re.compile(r"\b(\w+)\s+as\s+(\w+)")
_WORD = re.compile(r"\w+")
_MODULE_BASES = frozenset({"Module", "Sequential", "ModuleList", "ModuleDict"})
_OTHER_ASSUMED = re.compile(r"register_forward_(?:pre_)?hook|__[gs]etattr__\b|\.__dict__\s*=[^=]")


class Root(NamedTuple):
    kind: Literal["unit", "declared", "assumed", "syntax"]
    path: Path
    name: str = MODULE_BODY
    """A top-level function or class, or the dotted name of a declared entry point."""
    words: frozenset[str] = frozenset()
    """The names in it that lead to a compile site."""


class Planner:
    def __init__(self, project: Project, text_of: Callable[[Path], str]) -> None:
        self._project = project
        self._text_of = text_of
        self._units = cache(self._split_into_units)
        declared = (name.rpartition(".")[2] for name in project.settings.compile_functions)
        self._compile_words = frozenset({"compile", "optimize", "optimize_assert", *declared})

    def _split_into_units(self, path: Path) -> dict[str, str]:
        """Return the code of each top-level function and class, and of the rest of the module."""
        code = _NOT_TORCHS_COMPILE.sub("", code_only(self._text_of(path)).replace("\f", ""))
        units: dict[str, str] = defaultdict(str)
        name, start, decorators = MODULE_BODY, 0, ""
        for match in (*_STATEMENT.finditer(code), None):
            piece = code[start : match.start() if match else None]
            if match and sum(map(piece.count, "([{")) > sum(map(piece.count, ")]}")):
                continue
            if piece.startswith("@"):
                decorators += piece
            elif not piece.startswith(("import ", "from ")):
                units[name] += decorators + piece
                decorators = ""
            if match:
                name, start = match[1] or MODULE_BODY, match.start()
        return units

    def _mentions(self, word: str, home: Path | None) -> list[tuple[Path, str, str]]:
        """Return the units that name `word`, each with its own spelling of it."""
        pattern = re.compile(rf"\b{re.escape(word)}\b")
        paths = [p for p in self._project.files if word in self._text_of(p)]
        paths = [path for path in paths if pattern.search(self._text_of(path))]
        found = []
        for path in paths:
            units, text = self._units(path), self._text_of(path)
            if home is not None and path != home and word in units:
                continue  # it has a function of its own by that name
            if word.startswith("optimize") and home is None and "dynamo" not in text:
                continue
            aliases = re.findall(rf"\b{re.escape(word)}\s+as\s+(\w+)", text)
            for spelling in (word, *aliases):
                written = re.compile(rf"\b{re.escape(spelling)}\b")
                found += [
                    (path, name, spelling) for name, code in units.items() if written.search(code)
                ]
        return found

    def compiled_waves(self) -> list[list[Root]]:
        """Return the units that lead to a compile site, callers before what they call."""
        words: dict[tuple[Path, str], set[str]] = defaultdict(set)
        callers: dict[tuple[Path, str], set[tuple[Path, str]]] = defaultdict(set)
        for word in sorted(self._compile_words):
            for path, name, spelling in self._mentions(word, None):
                words[path, name].add(spelling)
        frontier = list(words)
        for height in range(_MAX_CLIMB):
            known = set(words)
            for unit in frontier:
                for word in self._exported(unit, words[unit]):
                    found = self._mentions(word, unit[0])
                    is_wrapper = height == 0 and word.islower()
                    if not is_wrapper and len({path for path, *_ in found}) > _MAX_MENTIONING_FILES:
                        found = [mention for mention in found if mention[0] == unit[0]]
                    for path, name, spelling in found:
                        if (path, name) != unit:
                            words[path, name].add(spelling)
                            callers[unit].add((path, name))
            frontier = [unit for unit in words if unit not in known]
        return [
            [Root("unit", *unit, frozenset(words[unit])) for unit in wave]
            for wave in _callers_first(words, callers)
        ]

    def _exported(self, unit: tuple[Path, str], words: Iterable[str]) -> list[str]:
        """Return the names by which other code reaches a unit."""
        path, name = unit
        if name != MODULE_BODY:
            return [name]
        leads = "|".join(map(re.escape, sorted(words)))
        code = self._units(path)[name].partition("__name__")[0]
        assigned = re.findall(
            rf"^\s*(\w+)\s*(?::[^=\n]*)?=[^\n]*\b(?:{leads})\b", code, re.MULTILINE
        )
        is_library = "__name__" not in self._units(path)[name] or len(self._units(path)) > 1
        return sorted(set(assigned)) if is_library else []

    def declared_roots(self) -> list[Root]:
        entries = self._project.settings.entry_points
        return [Root("declared", self._project.root, entry.name) for entry in entries]

    def assumed_roots(self) -> list[Root]:
        """Return the files that define a module, a hook or a dict with attributes of its own."""
        heirs: dict[str, set[str]] = defaultdict(set)
        homes: dict[str, set[Path]] = defaultdict(set)
        chosen = set()
        modules = set(_MODULE_BASES)
        for path in self._project.files:
            text = self._text_of(path)
            classes = _CLASS.findall(text) if "class" in text else []
            for name, bases in classes:
                homes[name].add(path)
                for base in _WORD.findall(bases):
                    heirs[base].add(name)
            for name, alias in _ALIAS.findall(text) if classes else ():
                heirs[name].add(alias)
            if classes and "def forward" in text:
                chosen.add(path)
                modules.update(_classes_with_forward(text))
            elif _OTHER_ASSUMED.search(text) and ("hook" in text or "dict" in text.lower()):
                chosen.add(path)
        pending = list(modules)
        for name in pending:
            chosen |= homes[name] if name not in _MODULE_BASES else set()
            pending += heirs[name] - modules
            modules |= heirs[name]
        return [Root("assumed", path) for path in sorted(chosen)]


def _classes_with_forward(text: str) -> Iterator[str]:
    for before in text.split("def forward")[:-1]:
        if header := _WORD.match(before.rpartition("\nclass ")[2]):
            yield header[0]


def _callers_first(
    units: Iterable[tuple[Path, str]], callers: dict[tuple[Path, str], set[tuple[Path, str]]]
) -> list[list[tuple[Path, str]]]:
    waves = []
    remaining = set(units)
    while remaining:
        waiting = {unit: len(callers[unit] & remaining) for unit in remaining}
        fewest = min(waiting.values())
        waves.append(sorted(unit for unit in remaining if waiting[unit] == fewest))
        remaining.difference_update(waves[-1])
    return waves
