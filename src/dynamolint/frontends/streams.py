"""Standard output and error that may be full or closed."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO, cast


class OutputError(Exception):
    """Standard output cannot be written. It is no OSError, which argparse would swallow."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(f"cannot write to standard output: {cause.strerror or cause}")
        self.is_reader_gone = isinstance(cause, BrokenPipeError)


class GuardedStream:
    """It remembers the first write that failed, and discards all that follows."""

    def __init__(self, stream: TextIO, *, raises: bool) -> None:
        self._stream, self._raises = stream, raises
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self.failure = self.failure or error
            # Python flushes once more on exit, and would complain.
            with contextlib.suppress(OSError):
                _point_at_nothing(self._stream.fileno(), os.O_WRONLY)
            if self._raises:
                raise OutputError(error) from None


@contextlib.contextmanager
def guarded_streams() -> Iterator[GuardedStream]:
    """Make a failing standard output raise OutputError, and yield standard error.

    A failure of standard error raises nothing, so that the report is still written.
    """
    # Closing standard error is a way to silence it, but a report must not vanish like that.
    output = GuardedStream(sys.stdout or _reopened(1, os.O_RDONLY), raises=True)
    errors = GuardedStream(sys.stderr or _reopened(2, os.O_WRONLY), raises=False)
    if reconfigure := getattr(output, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    with (
        contextlib.redirect_stdout(cast(TextIO, output)),
        contextlib.redirect_stderr(cast(TextIO, errors)),
    ):
        try:
            yield errors
        finally:
            with contextlib.suppress(OutputError):  # the run has ended for another reason
                output.flush()
            errors.flush()


def _reopened(descriptor: int, mode: int) -> TextIO:
    """Fill a closed descriptor, or the next file to be opened would become the stream."""
    _point_at_nothing(descriptor, mode)
    return open(descriptor, "w", encoding="utf-8", errors="backslashreplace", closefd=False)


def _point_at_nothing(descriptor: int, mode: int) -> None:
    nothing = os.open(os.devnull, mode)
    if nothing != descriptor:
        os.dup2(nothing, descriptor)
        os.close(nothing)
    os.set_inheritable(descriptor, True)
