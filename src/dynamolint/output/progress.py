"""A progress bar that appears only on a terminal, and only once a run has become long."""

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_SHOWN = 1.5
_SECONDS_BETWEEN_DRAWINGS = 0.1


class ProgressBar:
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
