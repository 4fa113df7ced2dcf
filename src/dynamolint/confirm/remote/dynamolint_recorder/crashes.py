"""Exceptions: those that end the program, and those that something catches to show them."""

from __future__ import annotations

import contextlib
import sys
import threading
import traceback
from typing import Any

from .journal import around, describe, outside_torch, write

_noted: set[object] = set()


def note(kind: str, error: BaseException | None, **fields: object) -> None:
    if not isinstance(error, Exception) or "torch" not in sys.modules:
        return
    with contextlib.suppress(Exception):  # the program's own `__str__` may fail
        stack, reason = outside_torch(traceback.walk_tb(error.__traceback__)), describe(error)
        key = (kind, type(error), *stack, repr(fields))
        if (stack or fields) and key not in _noted:
            _noted.add(key)
            write(kind, stack=stack, reason=reason, **fields)


def watch() -> None:
    @around(sys, "excepthook")
    def end_process(original: Any, kind: type, error: BaseException, trace: Any) -> None:
        note("crash", error)
        original(kind, error, trace)

    @around(threading, "excepthook")
    def end_thread(original: Any, ending: Any) -> None:
        note("raised", ending.exc_value)
        original(ending)

    # Launchers, workers, loggers and unittest all catch an exception, and then format it.
    @around(traceback.TracebackException, "__init__")
    def show(original: Any, shown: Any, *args: Any, **kwargs: Any) -> None:
        note("raised", args[1] if len(args) > 1 else kwargs.get("exc_value"))
        original(shown, *args, **kwargs)


def watch_pytest(pytest: Any) -> None:
    @around(pytest.TestReport, "from_item_and_call")
    def report(original: Any, item: Any, call: Any) -> Any:
        note("raised", call.excinfo and call.excinfo.value)
        return original(item, call)
