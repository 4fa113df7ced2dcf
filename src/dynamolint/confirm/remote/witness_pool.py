"""Give each run of a witness a process, several at a time, and tell its faults from the machine's.

The argument is a JSON file with `programs`, `device`, `backend`, `timeout` and `jobs`, which may be
null. Each line of output is an object with one key: `note`, `result`, or, last of all, `error`.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
import torch._dynamo

if TYPE_CHECKING:
    from dynamolint.confirm.remote import witness_run, witness_warming
else:
    import witness_run
    import witness_warming

Json = dict[str, Any]

MODES = ("eager", "default", "fullgraph")
TRIVIAL_PROGRAM = str(Path(__file__).with_name("witness_trivial.py"))
TRIVIAL_TIMEOUT = 900.0
"""The first compilation also probes the compiler, so the witnesses' limit does not suit it."""
GPU_BYTES_FOR_A_JOB = 3 * 2**29
"""Each job has a CUDA context of its own, with the kernels and workspaces of cuBLAS and cuDNN."""
SECONDS_BETWEEN_POLLS = 0.01
LONGEST_TICK = 1.0
"""A longer gap between polls means that the machine slept."""
BYTES_OF_A_FULL_DISK = 2**20
KILLED = -9


class MachineError(Exception):
    """No result can be trusted here."""


def tell(kind: str, content: object) -> None:
    print("\n" + json.dumps({kind: content}), flush=True)  # torch may have left a line open


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def share_of_a_core() -> float:
    if sys.platform == "win32":
        return 1.0
    return cores() / max(os.getloadavg()[0], cores())


class Run:
    """A process that runs one program in one mode, so that a crash or a hang is a result."""

    def __init__(self, order: Json, timeout: float, *, is_forked: bool) -> None:
        self._folder = Path(tempfile.mkdtemp())
        self._timeout, self._spent, self._polled = timeout, 0.0, time.monotonic()
        self._fresh: subprocess.Popen[bytes] | None = None
        order = {**order, "folder": str(self._folder)}
        if not is_forked:
            command = [sys.executable, witness_run.__file__, json.dumps(order)]
            self._fresh = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        elif child := os.fork():
            self._child = child
        else:
            try:
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                witness_run.answer(order)
            finally:
                os._exit(0)

    def poll(self) -> Json | None:
        """Return what was observed, once the process has ended or has used up its time."""
        now = time.monotonic()
        self._spent += min(now - self._polled, LONGEST_TICK) * share_of_a_core()
        self._polled = now
        if (status := self._status()) is not None:
            observed = self._answer(status)
        elif self._spent > self._timeout:
            self._kill()
            reason = f"no result after {self._timeout} seconds"
            observed = {"failure": "hang", "reason": reason, "is_doubtful": True}
        else:
            return None
        shutil.rmtree(self._folder, ignore_errors=True)
        return observed

    def wait(self) -> Json:
        while (observed := self.poll()) is None:
            time.sleep(SECONDS_BETWEEN_POLLS)
        return observed

    def _status(self) -> int | None:
        if self._fresh:
            return self._fresh.poll()
        ended, status = os.waitpid(self._child, os.WNOHANG)
        return os.waitstatus_to_exitcode(status) if ended else None

    def _kill(self) -> None:
        # A compiler that it started may finish, and so leaves no half of a shared kernel.
        if self._fresh:
            self._fresh.kill()
            self._fresh.wait()
        else:
            os.kill(self._child, -KILLED)
            os.waitpid(self._child, 0)

    def _answer(self, status: int) -> Json:
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads((self._folder / "answer.json").read_text()))
        fault = "it was killed, perhaps for want of memory" if status == KILLED else None
        if shutil.disk_usage(self._folder).free < BYTES_OF_A_FULL_DISK:
            fault = "no space is left for temporary files"
        reason = f"the process ended with status {status}"
        return {"failure": "crash", "reason": reason, "machine_fault": fault, "is_doubtful": True}


class Trial:
    """The runs of one program. They go in turn, since the later ones reuse kernels."""

    def __init__(self, index: int, program: str) -> None:
        self.index, self.program = index, program
        self.observed: list[Json] = []

    @property
    def next_mode(self) -> str:
        return MODES[len(self.observed)]

    def result(self) -> Json | None:
        eager, *compiled = self.observed
        if "failure" in eager:
            verdicts = [("invalid", eager["reason"])] * 2
        elif len(self.observed) == len(MODES):
            verdicts = [witness_run.classify(run, eager) for run in compiled]
        else:
            return None
        (default, reason), (fullgraph, strict_reason) = verdicts
        outcome = {"default": default, "fullgraph": fullgraph}
        return {"index": self.index, **outcome, "reason": reason or strict_reason}


class Pool:
    def __init__(self, request: Json) -> None:
        self._device, self._backend = request["device"], request["backend"]
        self._timeout = request["timeout"]
        self._waiting = deque(Trial(*pair) for pair in enumerate(request["programs"]))
        self._is_forking = sys.platform == "linux"

    def prepare(self) -> Json:
        """Make sure that compiling works, and return what the trivial program found out."""
        if self._backend not in torch._dynamo.list_backends(exclude_tags=()):
            raise MachineError(f"torch {torch.__version__} has no backend `{self._backend}`")
        if not self._is_forking:
            return self._compile_trivial()
        with contextlib.suppress(MachineError):
            self._warm_up()
            return self._compile_trivial()
        self._is_forking = False
        found = self._compile_trivial()
        tell("note", "a forked process cannot compile here, so each run imports torch anew")
        return found

    def _warm_up(self) -> None:
        if self._device == "cpu":
            witness_warming.by_compiling(self._backend)
        else:
            if self._backend == "inductor":
                witness_warming.by_asking()
            witness_warming.by_importing(self._compile_trivial()["modules"])
        gc.freeze()

    def _start(self, program: str, mode: str, timeout: float) -> Run:
        order = {"program": program, "mode": mode, "device": self._device, "backend": self._backend}
        return Run(order, timeout, is_forked=self._is_forking)

    def _compile_trivial(self) -> Json:
        observed = self._start(TRIVIAL_PROGRAM, "default", TRIVIAL_TIMEOUT).wait()
        if observed.get("graphs"):
            return dict(observed["result"])
        causes = (observed.get(key) for key in ("machine_fault", "details", "reason"))
        cause = next(filter(None, causes), "no graph was made; is Dynamo switched off?")
        needs = "a C++ compiler" if self._device == "cpu" else "Triton and a C++ compiler"
        advice = f"; Inductor needs {needs}, or try --backend aot_eager"
        raise MachineError(
            f"`{self._backend}` cannot compile even a trivial function on {self._device} ({cause})"
            + advice * (self._backend == "inductor" and "failure" in observed)
        )

    def run(self, jobs: int) -> None:
        running: dict[Trial, Run] = {}
        doubtful: deque[Trial] = deque()
        while self._waiting or running or doubtful:
            if doubtful and not running:
                self._repeat_alone(doubtful.popleft())
            while self._waiting and len(running) < jobs and not doubtful:
                trial = self._waiting.popleft()
                running[trial] = self._start(trial.program, trial.next_mode, self._timeout)
            time.sleep(SECONDS_BETWEEN_POLLS)
            for trial, run in list(running.items()):
                if (observed := run.poll()) is None:
                    continue
                del running[trial]
                if observed.get("is_doubtful"):
                    doubtful.append(trial)
                else:
                    self._accept(trial, observed)

    def _repeat_alone(self, trial: Trial) -> None:
        """A failure that other jobs or the machine may have caused counts only if it recurs."""
        observed = self._start(trial.program, trial.next_mode, self._timeout).wait()
        if fault := observed.get("machine_fault"):
            raise MachineError(f"the machine failed {Path(trial.program).name}: {fault}")
        if observed.get("is_doubtful"):
            self._compile_trivial()
        self._accept(trial, observed)

    def _accept(self, trial: Trial, observed: Json) -> None:
        trial.observed.append(observed)
        if result := trial.result():
            tell("result", result)
        else:
            self._waiting.appendleft(trial)


def default_jobs(free_gpu_bytes: int | None) -> int:
    if free_gpu_bytes is None:
        return cores()
    return max(1, min(cores(), free_gpu_bytes // GPU_BYTES_FOR_A_JOB))


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_text())
    pool = Pool(request)
    try:
        found = pool.prepare()
        jobs = request["jobs"] or default_jobs(found["free_gpu_bytes"])
        tell("note", f"a trivial function compiles; running {jobs} at a time")
        pool.run(jobs)
    except (MachineError, OSError) as error:
        tell("error", str(error))
    os._exit(0)  # torch takes a second to shut down


if __name__ == "__main__":
    main()
