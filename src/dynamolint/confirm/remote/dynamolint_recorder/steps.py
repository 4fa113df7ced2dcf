"""Ending the program once one of its compiled callables has been called often enough."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
import weakref
from collections.abc import Hashable
from typing import Any

from .journal import Line, announce_stop, write

LIMIT = int(os.environ.get("DYNAMOLINT_STEPS") or 0)
_SECONDS_FOR_THREADS = 5

_calls_so_far: dict[Hashable, int] = {}
_stopping = threading.Lock()


class StepCounter:
    """The calls of one compiled callable."""

    def __init__(self, site: tuple[Line, ...], target: Any) -> None:
        self._site = site
        subject = getattr(target, "__self__", None)
        subject = getattr(target, "__code__", target) if subject is None else subject
        # A program that compiles one function anew for each step goes on counting.
        self._key = (site[-1], id(subject))
        self._calls = _calls_so_far.get(self._key, 0)
        with contextlib.suppress(TypeError):
            weakref.finalize(subject, _calls_so_far.pop, self._key, None)

    def count(self) -> None:
        if sys.modules["torch"].utils.data.get_worker_info() is not None:
            return  # a loader's worker calls once for each sample, and runs ahead
        if self._calls >= LIMIT:
            _stop(self._site)
        self._calls += 1
        _calls_so_far[self._key] = self._calls


def _stop(site: tuple[Line, ...]) -> None:
    """Raise, so that the program's `finally` clauses run."""
    is_main = threading.current_thread() is threading.main_thread()
    if _stopping.acquire(blocking=False):
        write("stopped", site=site)
        announce_stop()
        threading.Thread(target=_leave_later, args=(is_main,), daemon=True).start()
    elif is_main:
        _leave()  # the program caught the first request, and went on
    if "PYTEST_CURRENT_TEST" in os.environ and "pytest" in sys.modules:
        sys.modules["pytest"].exit("stopped by dynamolint's --steps", returncode=0)
    raise SystemExit(0)


def _leave_later(is_main_unwinding: bool) -> None:
    """SystemExit ends only its own thread, and Python would wait for the others."""
    if is_main_unwinding:
        threading.main_thread().join()
    time.sleep(_SECONDS_FOR_THREADS)
    _leave()


def _leave() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)
