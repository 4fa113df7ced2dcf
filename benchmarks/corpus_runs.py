"""Linting one project with one snapshot, under a limit of CPU time, and keeping the result."""

import compileall
import fcntl
import hashlib
import json
import os
import re
import resource
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from corpus_projects import Project
from packages import HOME
from snapshots import Snapshot

DID_NOT_FINISH = "did not finish"


class Result(NamedTuple):
    cpu_seconds: float
    report: dict[str, Any] | None
    problem: str | None = None
    """Why there is no report."""


def result_of(linter: Snapshot, project: Project, cpu_limit: int, *, rerun: bool = False) -> Result:
    """Return the kept result of this linter on this project, or lint it now."""
    inputs = hashlib.sha256(repr((project.pins, project.arguments)).encode()).hexdigest()[:8]
    path = HOME / "results" / linter.digest / f"{project.name}-{inputs}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("w") as lock:
        # A second command that wants the same result waits for it.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if path.exists() and not rerun:
            kept = Result(**json.loads(path.read_text("utf-8")))
            if kept.report is not None or kept.cpu_seconds >= cpu_limit:
                return kept
        result = _lint(linter, project, cpu_limit)
        # A crash may be the machine's fault, so it is tried again next time.
        if result.problem in (None, DID_NOT_FINISH):
            draft = path.with_suffix(".draft")
            draft.write_text(json.dumps(result._asdict()), "utf-8")
            draft.replace(path)
        return result


def _lint(linter: Snapshot, project: Project, cpu_limit: int) -> Result:
    def limit_resources() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    folder = project.source()
    _compile_bytecode(linter.folder)
    # Without -P, the project's own modules could be imported in place of the linter's.
    command = [sys.executable, "-P", "-m", "dynamolint", "--no-cache", "--jobs", "1"]
    before = _cpu_seconds_of_children()
    done = subprocess.run(
        [*command, "--format", "json", *project.arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(linter.folder)},
        preexec_fn=limit_resources,
        capture_output=True,
        text=True,
    )
    seconds = _cpu_seconds_of_children() - before
    if done.returncode == -signal.SIGXCPU:
        return Result(cpu_limit, None, DID_NOT_FINISH)
    try:
        return Result(seconds, json.loads(done.stdout))
    except json.JSONDecodeError:
        last_words = done.stderr.strip().rpartition("\n")[2]
        return Result(seconds, None, f"exited with {done.returncode}: {last_words}")


@cache
def _compile_bytecode(folder: Path) -> None:
    """Compile ahead, so that the first project's time is like that of the others."""
    compileall.compile_dir(folder, rx=re.compile("/witnesses/"), quiet=2)


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
