"""Whether the stock models in stock/ compile whole: the linter's answer against the recorded one.

A model that breaks is found if a warning or an error ends at one of its recorded statements. One
that compiles whole must get neither.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from packages import installed

from dynamolint.confirm.recording import record

HERE = Path(__file__).parent
PINS = ("transformers==5.27.1", "diffusers==0.43.0", "timm==1.0.32", "torchvision==0.28.0")

Spans = list[tuple[str, int, int]]


def is_among(path: str, line: int, spans: Spans) -> bool:
    return any(path.endswith(file) and first <= line <= last for file, first, last in spans)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def lint(program: Path, libraries: Path) -> tuple[dict[str, Any], float]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(program, folder)
        settings = f"[tool.dynamolint]\nsearch-paths = [{json.dumps(str(libraries))}]\n"
        Path(folder, "pyproject.toml").write_text(settings, "utf-8")
        command = [sys.executable, "-m", "dynamolint", "--format=json", "--torch-version=2.13"]
        before = cpu_seconds()
        done = subprocess.run([*command, "--jobs=1"], cwd=folder, capture_output=True, check=False)
        return json.loads(done.stdout), cpu_seconds() - before


def score(recorded: dict[str, Spans]) -> None:
    libraries, counts, times = installed("stock", *PINS), Counter[str](), []
    for name, spans in recorded.items():
        report, seconds = lint(HERE / "stock" / name, libraries)
        ends = [one["trace"][-1] for one in report["findings"] if one["severity"] != "note"]
        is_found = any(is_among(end["path"], end["line"], spans) for end in ends)
        verdict = ("found" if is_found else "missed") if spans else "false" if ends else "quiet"
        counts.update([verdict, *["unchecked"] * bool(report["unchecked"])])
        times.append(seconds)
        if verdict in ("missed", "false"):
            print(f"{verdict:8}{name}")
    print(f"found {counts['found']} of {counts['found'] + counts['missed']} that break")
    print(f"quiet on {counts['quiet']} of {counts['quiet'] + counts['false']} that are whole")
    print(f"{counts['unchecked']} have a part that was not checked")
    print(f"CPU seconds: median {statistics.median(times):.1f}, most {max(times):.1f}")


def confirm(recorded: dict[str, Spans], python: str) -> None:
    os.environ["PYTHONPATH"] = str(HERE.resolve() / "stock")
    for name, spans in recorded.items():
        command = [python, "-B", "-c", f"import {Path(name).stem} as program; program.main()"]
        run = record(command, steps=None, backend="eager")
        places = [place for event in run.of("break") for place in event.stack]
        agrees = any(is_among(*place, spans) for place in places) if spans else not places
        print(f"{'failed' if run.has_failed else 'agrees' if agrees else 'differs':8}{name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""], metavar="PREFIX")
    parser.add_argument(
        "--confirm", metavar="PYTHON", help="check the record with one that has these packages"
    )
    options = parser.parse_args()
    everything = json.loads((HERE / "stock_breaks.json").read_text("utf-8"))
    chosen = {name: one for name, one in everything.items() if name.startswith((*options.names,))}
    if not chosen:
        parser.error("no program has such a name")
    if options.confirm:
        confirm(chosen, options.confirm)
    else:
        score(chosen)


if __name__ == "__main__":
    main()
