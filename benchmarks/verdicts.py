"""Run every witness and its twin as a user's program under `confirm --`, and list wrong verdicts.

Where the tables say that a program is harmed, its rule's finding must be `confirmed`, or
`not-observable` if it is a wrong result. Elsewhere nothing may be found, and nothing ever missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dynamolint.engine import catalog
from dynamolint.engine.measurements import TWIN_SUFFIX, gpus_needed
from dynamolint.project.releases import Release

# Importing torch takes most of a run's time, so several programs may share it, each in a fork.
DRIVER = """\
import gc, importlib, os, sys
os.environ.update(OMP_NUM_THREADS="1", CI="")  # as the tables were measured
gc.disable()
import torch._dynamo
if len(sys.argv) == 2:
    importlib.import_module(sys.argv[1]).main()
    sys.exit()
with torch.no_grad():  # autograd's threads would not survive a fork
    torch.compile(torch.nn.Linear(1, 1), backend="aot_eager")(torch.ones(1))
import torch._inductor.pattern_matcher  # as each graph with gradients would, for a second
torch._dynamo.reset()
gc.freeze()  # Dynamo collects after each compilation
for name in sys.argv[1:]:
    if not os.fork():
        try:
            importlib.import_module(name).main()
        except Exception:
            sys.excepthook(*sys.exc_info())
        os._exit(0)
    os.wait()
"""


class Program(NamedTuple):
    rule: catalog.RulePage
    path: Path

    @property
    def module(self) -> str:
        return f"{self.rule.code.lower()}_{self.path.stem}"

    @property
    def names_backend(self) -> bool:
        return "backend=" in self.path.read_text("utf-8")


def confirm(python: str, programs: Sequence[Program]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        for program in programs:
            Path(folder, f"{program.module}.py").write_bytes(program.path.read_bytes())
        command = [sys.executable, "-m", "dynamolint", "confirm", "--isolated", "--jobs", "1"]
        command += ["--format", "json"]
        command += [] if programs[0].names_backend else ["--backend", "aot_eager"]
        command += ["--", python, "-c", DRIVER, *(program.module for program in programs)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    report = json.loads(done.stdout) if done.returncode in (0, 1) else None
    if report is None or report["run"]["torch"] is None:
        sys.exit(f"cannot run {programs[0].module}:\n{done.stderr}")
    return report


def mistakes(program: Program, report: dict[str, Any]) -> Iterator[str]:
    tables, release = program.rule.measurements, Release.parse(report["run"]["torch"])
    outcome = tables.expected(program.path.stem, release)
    if outcome.default == "invalid":  # this release lacks something that the program uses
        return
    is_twin = program.path.stem.endswith(TWIN_SUFFIX)
    is_harmed = outcome.default != "clean" and not is_twin
    name = f"{program.module}.py"
    findings = [finding for finding in report["findings"] if finding["path"] == name]
    if is_harmed and all(finding["code"] != program.rule.code for finding in findings):
        yield f"its {outcome.default} is not predicted"
    for finding in findings:
        right = {"confirmed"} if is_harmed else set()
        if is_harmed and finding["effect"] == "wrong-result":
            right.add("not-observable")
        if finding["reported"] and not (is_harmed or is_twin):  # seen on other hardware only
            right.add("refuted")
        if finding["confirmation"] not in right:
            yield f"{finding['code']} at line {finding['line']} is {finding['confirmation']}"
    for missed in report["missed"]:
        if missed["path"] == name:
            yield f"line {missed['line']} is missed: {missed['reason']}"


def wrong_verdicts(python: str, programs: Sequence[Program]) -> list[str]:
    report = confirm(python, programs)
    wrong = [f"{one.module}: {what}" for one in programs for what in mistakes(one, report)]
    names = {f"{program.module}.py" for program in programs}
    strays = [missed for missed in report["missed"] if missed["path"] not in names]
    return wrong + [f"{programs[0].module} or a later one: missed {missed}" for missed in strays]


def batches(rules: Sequence[catalog.RulePage], size: int) -> Iterator[list[Program]]:
    programs = [Program(r, path) for r in rules for path in r.programs if not gpus_needed(path)]
    for names_backend in (False, True):
        alike = [program for program in programs if program.names_backend == names_backend]
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", default=[sys.executable], metavar="PYTHON")
    parser.add_argument("--rule", action="append", default=[], help="all by default")
    parser.add_argument("--together", type=int, default=1, help="programs in one confirm-run")
    parser.add_argument("--jobs", type=int, default=2, help="confirm-runs at a time")
    options = parser.parse_args()
    rules = catalog.resolve(options.rule) or list(catalog.all_rules().values())
    work, has_failed = list(batches(rules, options.together)), False
    for python in options.pythons:
        count = 0
        with ThreadPoolExecutor(options.jobs) as pool:
            for wrong in pool.map(partial(wrong_verdicts, str(Path(python).absolute())), work):
                count += len(wrong)
                print(*wrong, sep="\n", end="\n" * bool(wrong), flush=True)
        print(f"{python}: {count} wrong verdicts on {sum(map(len, work))} programs", flush=True)
        has_failed |= count > 0
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
