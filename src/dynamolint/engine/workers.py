"""Spreading roots over processes. The results do not depend on how many there are."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dynamolint.analysis.observations import Observations
from dynamolint.analysis.planning import Root
from dynamolint.project.project import Project

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

    from dynamolint.engine.walker import Walker

_FEWEST_FILES_WORTH_A_POOL = 12
_MAX_DEFAULT_JOBS = 16

_own_walker: Walker | None = None


def _new_walker(project: Project) -> Walker:
    from dynamolint.engine.walker import Walker  # imports LibCST, which is slow

    return Walker(project)


def _start_worker(project: Project, forked: Walker | None) -> None:
    global _own_walker
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _own_walker = forked or _new_walker(project)


def _walk_in_worker(roots: Sequence[Root]) -> list[Observations]:
    assert _own_walker is not None
    return [_own_walker.walk(root) for root in roots]


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_JOBS)


class Workers:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._walker: Walker | None = None

    def begin(self, project: Project, is_changed: Callable[[Path, str], bool]) -> None:
        self._project = project
        if self._walker is not None:
            self._walker.sources.refresh(project, is_changed)
        self._jobs = project.settings.jobs or _usable_cores()

    def walk(self, roots: Sequence[Root]) -> Iterator[Observations]:
        """Yield the result of each root, in order."""
        if not roots:
            return
        # A run that the cache answers whole needs none of these slow imports.
        import multiprocessing

        self._walker = self._walker or _new_walker(self._project)
        if multiprocessing.current_process().daemon:  # a daemon may have no children
            self._jobs = 1
        if self._jobs > 1 and (
            self._pool
            or sum(1 + len(root.companions) for root in roots) >= _FEWEST_FILES_WORTH_A_POOL
        ):
            yield from self._walk_in_pool(roots)
        else:
            yield from map(self._walker.walk, roots)

    def _walk_in_pool(
        self, roots: Sequence[Root], *, is_retry: bool = False
    ) -> Iterator[Observations]:
        import multiprocessing
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        if self._pool is None:
            can_fork = sys.platform == "linux"
            context = multiprocessing.get_context("fork" if can_fork else "spawn")
            start = (self._project, self._walker if can_fork else None)
            self._pool = ProcessPoolExecutor(self._jobs, context, _start_worker, start)
        size = 1 if any(root.kind != "syntax" for root in roots) else 32
        batches = [roots[start : start + size] for start in range(0, len(roots), size)]
        done = 0
        try:
            for results in self._pool.map(_walk_in_worker, batches):
                done += len(results)
                yield from results
        except BrokenProcessPool:
            self.close()
            if is_retry:
                yield Observations(failure="a worker process died")
                return
            # Which root killed the worker shows only when each is walked alone.
            suspects = roots[done : done + size * (self._jobs + 1)]
            for root in suspects:
                yield from self._walk_in_pool([root], is_retry=True)
            yield from self._walk_in_pool(roots[done + len(suspects) :])

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None
