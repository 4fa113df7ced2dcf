"""Running the user's command with the recorder in each of its Python processes."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dynamolint.project.errors import UsageError

Line = tuple[str, int]
"""A real path, and a line in that file."""

_RECORDER_PATH = Path(__file__).parent / "remote"
_FOLDER_VARIABLE = "DYNAMOLINT_RECORD"


@dataclass(frozen=True)
class Event:
    """Something that happened in the run. In each stack, the outermost frame comes first."""

    kind: str
    stack: tuple[Line, ...] = ()
    """The frames that Dynamo was tracing, or those that an exception passed."""
    reason: str = ""
    count: int = 0
    lines: frozenset[Line] = frozenset()
    target: str | None = None
    callers: tuple[Line, ...] = ()
    """The running code that led to `stack`."""
    site: tuple[Line, ...] = ()
    """The stack at the `torch.compile` whose result was being called."""


@dataclass(frozen=True)
class Recording:
    command: Sequence[str]
    status: int
    events: Sequence[Event]
    was_interrupted: bool
    logs: tuple[str, ...] = ()
    """The files that the events were read from, if no command ran. They show only faults."""

    def of(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    @property
    def torch_version(self) -> str | None:
        return next((event.reason for event in self.of("torch")), None)

    @property
    def has_failed(self) -> bool:
        return self.status != 0 and not self.was_interrupted and not self.of("stopped")

    @property
    def was_cut_short(self) -> bool:
        return self.status != 0 or self.was_interrupted or bool(self.of("stopped"))


def record(
    command: Sequence[str], *, steps: int | None, backend: str | None, keeps_stdout: bool = True
) -> Recording:
    from dynamolint.confirm.processes import Family, endings_noted

    with (
        endings_noted() as signals,
        tempfile.TemporaryDirectory(prefix="dynamolint-", ignore_cleanup_errors=True) as folder,
    ):
        search = [str(_RECORDER_PATH), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(search),
            _FOLDER_VARIABLE: folder,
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
        Family(process, _FOLDER_VARIABLE, folder).wait(
            signals, lambda: [int(path.stem) for path in Path(folder).glob("*.stopped")]
        )
        events = [event for path in sorted(Path(folder).glob("*.jsonl")) for event in _read(path)]
    return Recording(command, process.returncode, events, bool(signals))


def _read(path: Path) -> Iterator[Event]:
    real = cache(os.path.realpath)
    for text in path.read_text("ascii").splitlines():
        with contextlib.suppress(ValueError):  # a killed process may leave half a line
            fields = json.loads(text)
            for key in ("stack", "lines", "callers", "site"):
                fields[key] = tuple((real(name), line or 0) for name, line in fields.get(key, ()))
            yield Event(**{**fields, "lines": frozenset(fields["lines"])})
