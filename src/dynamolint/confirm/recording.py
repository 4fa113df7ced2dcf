"""Running the user's command with the recorder in each of its Python processes."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dynamolint.confirm.witness_runner import REMOTE_FOLDER
from dynamolint.project.errors import UsageError

Line = tuple[str, int]
"""A real path, and a line in that file."""

_SECONDS_TO_END = 5


@dataclass(frozen=True)
class Event:
    kind: str
    stack: tuple[Line, ...] = ()
    """The outermost frame comes first."""
    reason: str = ""
    count: int = 0
    lines: frozenset[Line] = frozenset()
    target: str | None = None


@dataclass(frozen=True)
class Recording:
    command: Sequence[str]
    status: int
    events: Sequence[Event]
    was_interrupted: bool

    def of(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    @property
    def torch_version(self) -> str | None:
        return next((event.reason for event in self.of("torch")), None)

    @property
    def has_failed(self) -> bool:
        return self.status != 0 and not self.was_interrupted and not self.of("stopped")


def record(
    command: Sequence[str], *, steps: int | None, backend: str | None, keeps_stdout: bool = True
) -> Recording:
    with tempfile.TemporaryDirectory(prefix="dynamolint-", ignore_cleanup_errors=True) as folder:
        search = [str(REMOTE_FOLDER), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(search),
            "DYNAMOLINT_RECORD": folder,
            "DYNAMOLINT_STEPS": str(steps or ""),
            "DYNAMOLINT_BACKEND": backend or "",
        }
        output = None if keeps_stdout else sys.stderr
        try:
            process = subprocess.Popen(
                command, env=environment, stdout=output, start_new_session=True
            )
        except OSError as error:
            raise UsageError(f"cannot run `{command[0]}`: {error.strerror}") from None
        was_interrupted = _wait(process, Path(folder))
        events = [event for path in sorted(Path(folder).iterdir()) for event in _read(path)]
    return Recording(command, process.returncode, events, was_interrupted)


def _wait(process: subprocess.Popen[bytes], folder: Path) -> bool:
    """Return whether the user interrupted the run, which then leaves no process behind."""
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        process.wait()
    except KeyboardInterrupt:
        with contextlib.suppress(KeyboardInterrupt, subprocess.TimeoutExpired, OSError):
            _signal_group(process, signal.SIGINT)
            process.wait(_SECONDS_TO_END)
        with contextlib.suppress(OSError):
            _signal_group(process, getattr(signal, "SIGKILL", signal.SIGTERM))
        for path in folder.iterdir():  # a launcher may have put its workers in other groups
            _kill_if_recording(int(path.stem), folder)
        process.wait()
        return True
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    return False


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    if sys.platform == "win32":
        process.terminate()
    else:
        os.killpg(process.pid, number)


def _kill_if_recording(pid: int, folder: Path) -> None:
    """The number may have passed to another process, so its environment is checked first."""
    with contextlib.suppress(OSError):
        if os.fsencode(folder) in Path(f"/proc/{pid}/environ").read_bytes():
            os.kill(pid, signal.SIGKILL)


def _read(path: Path) -> Iterator[Event]:
    real: dict[str, str] = {}

    def lines(listed: Any) -> Iterator[Line]:
        for name, line in listed:
            if name not in real:
                real[name] = os.path.realpath(name)
            yield real[name], line or 0

    for text in path.read_text("ascii").splitlines():
        with contextlib.suppress(ValueError):  # a killed process may leave half a line
            fields = json.loads(text)
            fields["stack"] = tuple(lines(fields.get("stack", ())))
            fields["lines"] = frozenset(lines(fields.get("lines", ())))
            yield Event(**fields)
