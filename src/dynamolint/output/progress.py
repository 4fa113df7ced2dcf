"""Showing, on standard error, how far a long run has come."""

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_SHOWN = 1.5
_SECONDS_BETWEEN_DRAWINGS = 0.1
_SECONDS_BETWEEN_LINES = 10.0


class ProgressBar:
    """It appears only on a terminal, and only once a run has become long."""

    def __init__(self) -> None:
        self._next_drawing = time.monotonic() + _SECONDS_BEFORE_SHOWN
        self._bar: Progress | None = None

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() < self._next_drawing or not sys.stderr.isatty():
            return
        self._next_drawing = time.monotonic() + _SECONDS_BETWEEN_DRAWINGS
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            # It refreshes without a thread, since workers may yet be forked.
            self._bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
            self._bar.add_task("checking")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


class ProgressLines:
    """A line now and then, which also suits a log and a screen that results are printed to."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._began = self._shown = time.monotonic()

    def note(self, text: str) -> None:
        print(f"dynamolint: {text}", file=sys.stderr, flush=True)

    def advance(self) -> None:
        self._done += 1
        now = time.monotonic()
        if now - self._shown >= _SECONDS_BETWEEN_LINES:
            self._shown = now
            self.note(f"{self._done} of {self._total} done after {now - self._began:.0f} s")
