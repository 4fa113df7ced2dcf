"""Regenerate each rule's measured.json with the given interpreters.

Only the programs that changed, or that lack a result for an interpreter's torch, are run.
"""

import argparse
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dynamolint.confirm.witness_runner import open_bench, run_witnesses
from dynamolint.engine.measurements import Measurements, needs_cuda
from dynamolint.project.errors import UsageError

RULES = Path(__file__).parent.parent / "rules"


def measure(python: str, device: str, folders: list[Path], lock: threading.Lock) -> None:
    bench = open_bench(python, device)
    stale = [
        program
        for folder in folders
        for program in sorted(folder.glob("witnesses/*.py"))
        if (bench.device_kind == "cuda" or not needs_cuda(program))
        and not Measurements(folder).is_current(program, bench.release, bench.device_kind)
    ]
    for program, outcome, reason in run_witnesses(bench, stale):
        with lock:
            table = Measurements(program.parent.parent)
            table.record(program, bench.release, bench.device_kind, outcome)
            table.save()
            name = f"{program.parent.parent.name}/{program.stem}"
            print(bench.release, name, *outcome, reason, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    parser.add_argument("--rule", action="append", help="the folder of one rule; all by default")
    parser.add_argument("--jobs", type=int, default=1, help="interpreters to run at a time")
    options = parser.parse_args()
    folders = [path.parent for path in sorted(RULES.glob("*/witnesses"))]
    folders = [folder for folder in folders if not options.rule or folder.name in options.rule]
    lock = threading.Lock()
    try:
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(lambda py: measure(py, options.device, folders, lock), options.pythons))
    except UsageError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
