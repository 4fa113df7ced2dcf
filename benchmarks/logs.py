"""`confirm --log` on logs of 1 GB, streamed to it through a pipe: CPU time and peak memory.

An argument gives another size, in MB. Linux only.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "tests" / "logs"
DYNAMO = (SAMPLES / "train-2.13.log").read_bytes()
STEP = b"2026-03-01T10:00:00.120Z 12: step 48100 | loss 2.4031 | lr 3.0e-04 | 41,200 tokens/s\n"


def job(lines_between: int) -> Iterator[bytes]:
    """Each copy of the sample comes from another process, so that no two records are the same."""
    pieces = re.split(rb"(?<=\.\d{6} )\d+", DYNAMO)
    for process in count(1):
        yield (b"%d" % process).join(pieces) + STEP * lines_between


def one_line() -> Iterator[bytes]:
    yield DYNAMO
    while True:
        yield b"x" * 10**6


def measure(name: str, chunks: Iterator[bytes], size: int) -> None:
    command = [sys.executable, "-m", "dynamolint", "confirm", "--isolated", "--no-cache"]
    with subprocess.Popen(
        [*command, "--log", "-"],
        cwd=SAMPLES / "project",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        written = 0
        while written < size:
            written += process.stdin.write(next(chunks))
        process.stdin.close()
        summary = process.stdout.read().decode().splitlines()[-1].partition(" (")[0]
        usage = os.wait4(process.pid, 0)[2]
    seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{name:22}{written / 1e6:6.0f} MB{seconds:7.1f} s{peak:5.0f} MiB  {summary}", flush=True)


if __name__ == "__main__":
    size = int(sys.argv[1] if sys.argv[1:] else 1000) * 10**6
    measure("the sample alone", job(0), 1)
    measure("1% Dynamo's lines", job(99 * len(DYNAMO) // len(STEP)), size)
    measure("one endless line", one_line(), size)
    measure("only Dynamo's lines", job(0), size // 10)
    measure("only Dynamo's lines", job(0), size)
