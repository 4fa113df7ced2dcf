"""Running witnesses in an interpreter that has torch."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dynamolint.engine.measurements import Outcome
from dynamolint.project.errors import UsageError
from dynamolint.project.releases import Release

REMOTE_FOLDER = Path(__file__).parent / "remote"
DEFAULT_TIMEOUT = 300.0

_PROBE = "import json, torch; print(json.dumps([torch.__version__, torch.cuda.device_count()]))"


class Bench(NamedTuple):
    """Where witnesses run."""

    python: str
    version: str
    device: str
    backend: str

    @property
    def release(self) -> Release:
        return Release.parse(self.version)

    @property
    def device_kind(self) -> str:
        return self.device.partition(":")[0]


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
    return Bench(
        python, version, device, backend or ("aot_eager" if device == "cpu" else "inductor")
    )


def run_witnesses(
    bench: Bench, programs: Sequence[Path], timeout: float = DEFAULT_TIMEOUT
) -> Iterator[Result]:
    if not programs:
        return
    request = {"device": bench.device, "backend": bench.backend, "timeout": timeout}
    command = [bench.python, str(REMOTE_FOLDER / "run_witnesses.py"), json.dumps(request)]
    with tempfile.TemporaryFile("w+") as errors, tempfile.TemporaryFile("w+") as listing:
        json.dump(list(map(str, programs)), listing)
        listing.seek(0)
        with subprocess.Popen(
            command, stdin=listing, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as runner:
            try:
                for line in runner.stdout or ():
                    if line.startswith('{"program"'):
                        row = json.loads(line)
                        outcome = Outcome(row["default"], row["fullgraph"])
                        yield Result(Path(row["program"]), outcome, row["reason"])
                runner.wait()
            finally:
                runner.kill()
        if runner.returncode:
            errors.seek(0)
            raise UsageError(f"cannot run the witnesses: {_last_line(errors.read())}")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2] or "it gave no reason"
