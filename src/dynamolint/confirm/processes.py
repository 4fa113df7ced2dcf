"""Waiting for the user's command, and ending all that it started when it is cut short."""

import contextlib
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Iterator

import psutil

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_TO_END = 5
_SECONDS_FOR_OTHER_RANKS = 20
_ENDINGS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
    if hasattr(signal, name)
]


@contextlib.contextmanager
def endings_noted() -> Iterator[list[int]]:
    """Collect the signals that would end this process. One that `nohup` ignores stays ignored."""
    received: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in _ENDINGS
        if signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Family:
    """A command and its descendants, which are known by a value in their environment.

    A launcher may put its workers in other sessions, and an orphan has another parent.
    """

    def __init__(self, command: subprocess.Popen[bytes], variable: str, value: str) -> None:
        self._command, self._variable, self._value = command, variable, value

    def wait(self, signals: list[int], stopped: Callable[[], Collection[int]]) -> None:
        """Return once the command has ended. `stopped` gives the processes that `--steps` ends."""
        deadline = None
        while not signals and (deadline is None or time.monotonic() < deadline):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._command.wait(_SECONDS_BETWEEN_LOOKS)
                break
            ending = stopped()
            if not ending or any(map(_is_alive, ending)):
                deadline = None  # a `finally` may be writing a checkpoint
            elif deadline is None:
                deadline = time.monotonic() + _SECONDS_FOR_OTHER_RANKS
        if signals or stopped():
            self._end(signal.SIGINT if signals[:1] == [signal.SIGINT] else signal.SIGTERM)
        self._command.wait()

    def _end(self, request: int) -> None:
        members = self._members()
        for member in members:
            with contextlib.suppress(psutil.Error):
                member.send_signal(signal.SIGTERM if psutil.WINDOWS else request)
        deadline = time.monotonic() + _SECONDS_TO_END
        while time.monotonic() < deadline and any(_is_alive(member.pid) for member in members):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        killed: set[psutil.Process] = set()
        # A dying launcher may still start a worker.
        while newcomers := (members | self._members()) - killed:
            for member in newcomers:
                with contextlib.suppress(psutil.Error):
                    member.kill()
            killed |= newcomers

    def _members(self) -> set[psutil.Process]:
        members = set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                is_command = process.pid == self._command.pid and self._command.returncode is None
                if is_command or process.environ().get(self._variable) == self._value:
                    members |= {process, *process.children(recursive=True)}
        return members


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
