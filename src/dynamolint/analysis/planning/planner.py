"""Choosing the roots of the walk from outlines and indexes, so that most files are never parsed."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from dynamolint.analysis.planning.callers import Callers
from dynamolint.analysis.planning.climbing import Climb
from dynamolint.analysis.planning.plans import Plan, Root
from dynamolint.analysis.syntax.indexes import Index
from dynamolint.analysis.syntax.launches import ACCELERATOR
from dynamolint.analysis.syntax.outlines import Outline
from dynamolint.project.project import Project

_SMALL_BATCH, _LARGE_BATCH, _MANY_FILES = 8, 28, 500
_MODULE_MARKS = frozenset({"Module", "Sequential", "ModuleList", "ModuleDict", "forward"})


class Planner:
    """Makes the plan of a project, and notes what it depends on."""

    def __init__(
        self,
        project: Project,
        outlines: Mapping[Path, Outline],
        text_of: Callable[[Path], str],
        index_of: Callable[[Path], Index],
    ) -> None:
        self._project = project
        self._outlines = outlines
        self._text_of = text_of
        self._index_of = index_of
        self._studied: dict[Path, Index] = {}

    def plan(self, launched: Iterable[Path] = ()) -> Plan:
        """Return the roots, callers before what they call."""
        root, entries = self._project.root, self._project.settings.entry_points
        declared = [Root("declared", root, entry.name) for entry in entries]
        callers = Callers(self._project, self._outlines, self._text_of, self._study)
        climb = Climb(callers, self._study, self._project)
        for path in launched:
            climb.add_users(path, ACCELERATOR)
        waves = climb.waves(path for path, one in self._outlines.items() if one.may_compile)
        studied = sorted(map(str, self._studied))
        searches = sorted(callers.searched)
        return Plan([declared, *waves], self._assumed_roots(), studied, searches, callers.listed)

    def _study(self, path: Path) -> Index:
        if path not in self._studied:
            self._studied[path] = self._index_of(path)
        return self._studied[path]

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
