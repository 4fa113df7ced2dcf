"""Running witnesses in an interpreter that has torch."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dynamolint.engine.measurements import Outcome, Setup
from dynamolint.project.errors import UsageError
from dynamolint.project.releases import Release

REMOTE_FOLDER = Path(__file__).parent / "remote"
DEFAULT_TIMEOUT = 300.0

_MESSAGES = ('{"note": ', '{"error": ', '{"result": ')
_PROBE = "import json, torch; print(json.dumps([torch.__version__, torch.cuda.device_count()]))"


class Bench(NamedTuple):
    """Where witnesses run."""

    python: str
    version: str
    device: str
    backend: str
    gpus: int = 0
    """How many a witness can use."""

    @property
    def release(self) -> Release:
        return Release.parse(self.version)

    @property
    def setup(self) -> Setup:
        return Setup(self.device.partition(":")[0], self.backend)


class Result(NamedTuple):
    program: Path
    outcome: Outcome
    reason: str


def open_bench(python: str, device: str = "auto", backend: str | None = None) -> Bench:
    kind, _, index = device.partition(":")
    if device not in ("auto", "cpu", "cuda") and not (kind == "cuda" and index.isdecimal()):
        raise UsageError(f"unknown device `{device}`; use auto, cpu, cuda or cuda:N")
    try:
        probe = subprocess.run([python, "-c", _PROBE], capture_output=True, text=True, check=False)
    except OSError as error:
        raise UsageError(f"cannot run `{python}`: {error.strerror}") from None
    try:
        version, gpus = json.loads(probe.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        raise UsageError(
            f"`{python}` cannot import torch ({_last_line(probe.stderr)}); "
            "install it there, or name another interpreter with --python"
        ) from None
    if Release.parse(version).major < 2:
        raise UsageError(f"`{python}` has torch {version}, which has no torch.compile")
    if kind == "cuda" and int(index or 0) >= gpus:
        found = f"sees only {gpus} GPU(s)" if gpus else "sees no GPU"
        raise UsageError(f"cannot use `{device}`: torch {version} {found}")
    if device == "auto":
        device = "cuda" if gpus else "cpu"
    if device == "cpu":
        return Bench(python, version, device, backend or "aot_eager")
    # What spreads over several GPUs begins at the first.
    return Bench(python, version, device, backend or "inductor", 1 if int(index or 0) else gpus)


def run_witnesses(
    bench: Bench,
    programs: Sequence[Path],
    timeout: float = DEFAULT_TIMEOUT,
    *,
    jobs: int | None = 1,
    on_note: Callable[[str], object] = lambda note: None,
) -> Iterator[Result]:
    """Yield each result as it comes, which with one job is in order. None is one for each core."""
    if not programs:
        return
    request = {
        "programs": [str(program.absolute()) for program in programs],
        "device": bench.device,
        "backend": bench.backend,
        "timeout": timeout,
        "jobs": jobs,
    }
    missing = len(programs)
    # Leaving the block closes the runner's input, at which it clears up. Its own session lets it
    # do so even when our whole process group is killed.
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(
            [bench.python, str(REMOTE_FOLDER / "run_witnesses.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            errors="replace",
            start_new_session=True,
        ) as runner:
            with contextlib.suppress(BrokenPipeError):
                print(json.dumps(request), file=runner.stdin, flush=True)
            for line in runner.stdout or ():
                match json.loads(line) if line.startswith(_MESSAGES) else None:
                    case {"note": note}:
                        on_note(note)
                    case {"error": error}:
                        raise UsageError(f"cannot run the witnesses: {error}")
                    case {"result": row}:
                        missing -= 1
                        outcome = Outcome(row["default"], row["fullgraph"])
                        yield Result(programs[row["index"]], outcome, row["reason"])
        if missing:
            errors.seek(0)
            raise UsageError(f"the witnesses' runner ended early: {_last_line(errors.read())}")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2] or "it gave no reason"
