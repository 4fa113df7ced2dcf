"""Spreading roots over processes. The results do not depend on how many there are."""

from __future__ import annotations

import contextlib
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from dynamolint.analysis.domain.observations import Observations
from dynamolint.analysis.planning.plans import Root
from dynamolint.project.project import Project

if TYPE_CHECKING:
    from concurrent.futures import Future

    from dynamolint.engine.walker import Walker
    from dynamolint.engine.worker_pool import WorkerPool

_FEWEST_FILES_WORTH_A_POOL = 12
_MAX_DEFAULT_JOBS = 16
_CHECKS_IN_A_TASK = 32

_Task = tuple[Root, ...]

_own_walker: Walker | None = None


def _new_walker(project: Project) -> Walker:
    from dynamolint.engine.walker import Walker  # imports LibCST, which is slow

    return Walker(project)


def _prepare_worker(project: Project, forked: Walker | None) -> None:
    global _own_walker
    _own_walker = forked or _new_walker(project)


def _walk_in_worker(roots: Sequence[Root]) -> list[Observations]:
    assert _own_walker is not None
    return [_own_walker.walk(root) for root in roots]


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_JOBS)


def _in_tasks(roots: Sequence[Root]) -> list[_Task]:
    """A check of syntax is too short to be worth a message of its own."""
    tasks: list[_Task] = []
    for root in roots:
        last = tasks[-1] if tasks else ()
        if last and last[0].kind == root.kind == "syntax" and len(last) < _CHECKS_IN_A_TASK:
            tasks[-1] += (root,)
        else:
            tasks.append((root,))
    return tasks


class Workers:
    def __init__(self) -> None:
        self._pool: WorkerPool | None = None
        self._walker: Walker | None = None
        self._expected: deque[_Task] = deque()
        self._begun: dict[_Task, Future[list[Observations]]] = {}

    def begin(self, project: Project, is_changed: Callable[[Path, str], bool]) -> None:
        self._project = project
        if self._walker is not None:
            self._walker.sources.refresh(project, is_changed)
        self._jobs = project.settings.jobs or _usable_cores()

    def expect(self, roots: Sequence[Root]) -> None:
        """Announce a later call of `walk`, on which idle workers may begin."""
        self._expected = deque(_in_tasks(roots))

    def walk(self, roots: Sequence[Root]) -> Iterator[Observations]:
        """Yield the result of each root, in order."""
        if not roots:
            return
        self._walker = self._walker or _new_walker(self._project)
        known = {*roots, *chain.from_iterable(self._expected)}
        files = sum(1 + len(root.companions) for root in known)
        is_worth_it = len(known) > 1 and files >= _FEWEST_FILES_WORTH_A_POOL
        if self._jobs > 1 and (self._pool or (is_worth_it and self._try_to_open_pool())):
            yield from self._walk_in_pool(_in_tasks(roots))
        else:
            yield from map(self._walker.walk, roots)

    def _walk_in_pool(self, tasks: list[_Task]) -> Iterator[Observations]:
        from concurrent.futures.process import BrokenProcessPool

        wanted = set(tasks)
        self._expected = deque(task for task in self._expected if task not in wanted)
        for index, task in enumerate(tasks):
            try:
                for later in tasks[index:] if index == 0 or not self._begun else ():
                    self._submit(later)
                results = self._await(task)
            except BrokenProcessPool:
                self.close()
                results = [self._walk_alone(root) for root in task]
            yield from results

    def _walk_alone(self, root: Root) -> Observations:
        """Which root kills a worker shows only when nothing else runs."""
        from concurrent.futures.process import BrokenProcessPool

        try:
            self._submit((root,))
            return self._await((root,))[0]
        except BrokenProcessPool:
            self.close()
            return Observations(failure="a worker process died")

    def _try_to_open_pool(self) -> bool:
        # A run that the cache answers whole needs none of these slow imports.
        from dynamolint.engine.worker_pool import can_have_workers

        if can_have_workers():
            with contextlib.suppress(OSError, NotImplementedError):  # a sandbox without semaphores
                self._pool = self._new_pool()
        return self._pool is not None

    def _new_pool(self) -> WorkerPool:
        from dynamolint.engine.worker_pool import WorkerPool

        can_fork = sys.platform == "linux"
        prepare = partial(_prepare_worker, self._project, self._walker if can_fork else None)
        return WorkerPool(self._jobs, prepare, can_fork=can_fork)

    def _submit(self, task: _Task) -> None:
        self._pool = self._pool or self._new_pool()
        if task not in self._begun:
            self._begun[task] = self._pool.submit(_walk_in_worker, task)

    def _await(self, task: _Task) -> list[Observations]:
        from concurrent.futures import FIRST_COMPLETED, wait

        while self._expected and not self._begun[task].done():
            busy = [future for future in self._begun.values() if not future.done()]
            if len(busy) < self._jobs:
                self._submit(self._expected.popleft())
            else:
                wait(busy, return_when=FIRST_COMPLETED)
        results = self._begun[task].result()
        del self._begun[task]
        return results

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close(is_busy=bool(self._begun))
        self._pool, self._begun, self._expected = None, {}, deque()
