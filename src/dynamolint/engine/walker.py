"""Walking roots with the rules attached. Only this part of the engine needs LibCST."""

from __future__ import annotations

import gc
import importlib
import re
import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cache, partial
from pathlib import Path
from typing import Any

from dynamolint.analysis import models, roots
from dynamolint.analysis.domain.observations import Observations, Sighting
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.planning.plans import Root
from dynamolint.analysis.roots import visits
from dynamolint.analysis.syntax.places import Place
from dynamolint.analysis.syntax.sources import Sources
from dynamolint.api import Rule
from dynamolint.api.context import Check, Checks
from dynamolint.api.recording import Recorder
from dynamolint.engine.catalog import UNREADABLE, all_rules
from dynamolint.project.errors import UnreadableSourceError, UsageError
from dynamolint.project.limits import collector_paused, with_deep_stack
from dynamolint.project.notebooks import unreadable_cells
from dynamolint.project.project import Project

_OBJECTS_BEFORE_COLLECTING = 500_000
_CELL_HELP = "mend the cell, or make it a raw cell; the other cells were checked"
_WIDE = re.compile(r"(\w+\.|torch\.Tensor\.|torch\.nn\.Module\.)?(\[.*\])?\*(\[.*\])?_?")
"""A pattern for a whole package, or for all the methods or the in-place methods of a class."""


class _Observers:
    def __init__(self) -> None:
        self.by_type: dict[Any, Checks] = defaultdict(Checks)
        self.by_pattern: list[tuple[re.Pattern[str], Check]] = []
        self.fallbacks: list[tuple[re.Pattern[str], Check]] = []
        self.named: list[re.Pattern[str]] = []
        self.of_call = cache(self._match)

    def _match(self, name: str) -> Checks:
        is_named = any(pattern.match(name) for pattern in self.named)
        watching = self.by_pattern if is_named else self.by_pattern + self.fallbacks
        return Checks(check for pattern, check in watching if pattern.match(name))


def _any_of(calls: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(translate(call.replace("?", "[?]")) for call in calls))


def _top_level_names(functions: Iterable[tuple[Path, str]]) -> list[tuple[str, str]]:
    return sorted({(str(path), name.partition(".")[0]) for path, name in functions})


def _makers(run: Run) -> Iterator[tuple[Path, str]]:
    """Yield the functions whose call of `compile` made a wrapper, be it a method of the project."""
    for wrapper in run.compiling.wrappers:
        frame = wrapper.made_in
        yield wrapper.site.source.path, frame.scope.name
        while frame.scope.name.endswith(".compile") and frame.caller is not None:
            frame = frame.caller
            yield frame.source.path, frame.scope.name


class Walker:
    """Keeps the parsed files of one project from root to root."""

    def __init__(self, project: Project) -> None:
        self.sources = Sources(project)
        self._recorders: list[Recorder] = []
        self._eager, self._traced = _Observers(), _Observers()
        for page in all_rules().values():
            if (page.folder / "check.py").is_file():
                module = importlib.import_module(f"dynamolint.rules.{page.folder.name}.check")
                self._attach(page.name, module.rule)

    def _attach(self, name: str, rule: Rule) -> None:
        recorder = Recorder(name, rule.warns_on_old_releases)
        self._recorders.append(recorder)
        for watch in rule.watches:
            observers = self._traced if watch.is_traced else self._eager
            observer = (watch.check, recorder)
            if watch.is_fallback:
                observers.fallbacks.append((_any_of(watch.calls), observer))
            elif watch.calls:
                observers.by_pattern.append((_any_of(watch.calls), observer))
                if named := [call for call in watch.calls if not _WIDE.fullmatch(call)]:
                    observers.named.append(_any_of(named))
            else:
                for subject in watch.subjects:
                    observers.by_type[subject].append(observer)

    @collector_paused()
    def walk(self, root: Root) -> Observations:
        sources = self.sources
        try:
            observed = with_deep_stack(partial(self._walk, root))
            observed.broken_configs = {str(p): why for p, why in sources.configs.broken.items()}
        finally:
            inputs = sources.take_inputs()
            for recorder in self._recorders:
                recorder.memory, recorder.marks, recorder.seen = {}, {}, {}
            if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
                gc.collect(0)  # the values of a walk do have cycles
            self.sources.trim()
        observed.inputs = inputs
        return observed

    def _walk(self, root: Root) -> Observations:
        observed = Observations()
        # No eager fault can be told from a module alone.
        eager = _Observers() if root.kind == "assumed" else self._eager
        run = Run(self.sources, models, eager, self._traced)
        try:
            if root.kind == "syntax":
                self.sources.check_syntax(root.path)
                observed.sightings += self._unreadable(root.path)
                return observed
            roots.walk_root(run, root)
            observed.visits, observed.facts = visits.of_run(run), visits.facts_of(run)
        except UsageError:
            raise
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            origin = f"{Path(where.filename).name}:{where.lineno}"
            observed.failure = f"{type(error).__name__}: {error} (at {origin})"
        observed.sightings += [one for recorder in self._recorders for one in recorder.sightings()]
        observed.entered = _top_level_names(run.calls.entered)
        observed.compiled_in = _top_level_names(_makers(run))
        observed.is_incomplete, observed.gaps = run.budget.was_exceeded, list(run.gaps.values())
        for path in run.imports.modules:
            observed.sightings += self._unreadable(path)
        return observed

    def _unreadable(self, path: Path) -> list[Sighting]:
        def sighting(error: UnreadableSourceError, help: str = "") -> Sighting:
            place = Place(str(path), error.line, error.column, error.line, error.column + 1)
            return Sighting(UNREADABLE, place, str(error), help)

        if path in self.sources.unreadable:
            return [sighting(self.sources.unreadable[path])]
        cells = unreadable_cells(self.sources.text(path)) if path.suffix == ".ipynb" else ()
        return [sighting(error, _CELL_HELP) for error in cells]
