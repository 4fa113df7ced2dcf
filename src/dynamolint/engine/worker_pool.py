"""A process pool that runs none of the user's code, and whose workers end with their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType
from typing import Any, TypeVar, cast

_SECONDS_BETWEEN_LOOKS_AT_PARENT = 0.5
_MAX_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more
_SAFE_PATH = "PYTHONSAFEPATH"

_Argument = TypeVar("_Argument")
_Result = TypeVar("_Result")

_spawning = threading.Lock()


def can_have_workers() -> bool:
    process = multiprocessing.current_process()
    # While a spawned process imports its script, multiprocessing lets it start no others.
    is_starting = getattr(process, "_inheriting", False)
    # The executable of a frozen application is the application itself.
    has_interpreter = bool(sys.executable) and not getattr(sys, "frozen", False)
    return has_interpreter and not process.daemon and not is_starting


class WorkerPool:
    """Each worker calls `prepare` before its first task."""

    def __init__(self, size: int, prepare: Callable[[], None], *, can_fork: bool) -> None:
        self._starting: Callable[[], AbstractContextManager[None]] = (
            nullcontext if can_fork else _spawning_without_user_code
        )
        size = min(size, _MAX_WORKERS_ON_WINDOWS) if sys.platform == "win32" else size
        context = multiprocessing.get_context("fork" if can_fork else "spawn")
        with self._starting():  # this starts the resource tracker
            self._executor = ProcessPoolExecutor(size, context, _start_worker, (prepare,))

    def submit(self, work: Callable[[_Argument], _Result], argument: _Argument) -> Future[_Result]:
        with self._starting():  # workers are started as they are needed
            return self._executor.submit(work, argument)

    def close(self, *, is_busy: bool) -> None:
        """After an interrupt, what is under way is not worth waiting for."""
        for worker in [*self._executor._processes.values()] if is_busy else ():
            worker.kill()  # a forked worker has its parent's handler for anything milder
        self._executor.shutdown(cancel_futures=True)


class _MainWithoutSource:
    """`__main__` as other threads know it. To the thread that made this, it has no file or name."""

    def __init__(self, main: ModuleType) -> None:
        self.__main, self.__thread = main, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        is_hidden = name in ("__spec__", "__file__") and threading.current_thread() is self.__thread
        return None if is_hidden else getattr(self.__main, name)


@contextmanager
def _spawning_without_user_code() -> Iterator[None]:
    """Keep a spawned process from the script and the working directory.

    It would run the script again, and import the project's `random.py` in place of Python's.
    multiprocessing has a switch for neither.
    """
    with _spawning:
        main, safe_path = sys.modules["__main__"], os.environ.get(_SAFE_PATH)
        start_method = multiprocessing.get_start_method(allow_none=True)
        try:
            sys.modules["__main__"] = cast(ModuleType, _MainWithoutSource(main))
            os.environ[_SAFE_PATH] = "1"
            yield
        finally:
            sys.modules["__main__"] = main
            if safe_path is None:
                os.environ.pop(_SAFE_PATH, None)
            else:
                os.environ[_SAFE_PATH] = safe_path
            # Spawning settles the default method, after which the script could not choose one.
            multiprocessing.set_start_method(start_method, force=True)


def _start_worker(prepare: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    prepare()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    # `is_alive` watches a pipe, which any other child that the parent forked holds open too.
    while parent.is_alive() and (sys.platform == "win32" or os.getppid() == parent.pid):
        parent.join(_SECONDS_BETWEEN_LOOKS_AT_PARENT)
    os._exit(1)
