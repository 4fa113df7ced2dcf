"""Call the API of torch, NumPy and Python under Dynamo, and record which calls break the graph.

Three releases get every probe. The others get those that break on one of the three, and are asked
about `fullgraph=True` only where it made a difference there.
`tools/probing/subjects.py` chooses what is called.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from dynamolint.engine.catalog import measured_releases
from dynamolint.project.probes import ABSENT, LEGEND, NOT_MEASURED, TABLE, TRACED, Row
from dynamolint.project.releases import Release

ROOT = Path(__file__).resolve().parent.parent
IN_FULL = ("2.7", "2.13", "2.16")
RESTARTS = 20
"""Made-up arguments can kill the process, which then goes on with the next probe."""
_ASK = "import importlib.metadata as m; print(m.version('torch'))"
_Results = dict[str, dict[str, str]]


def run_probes(python: str, only: str, wanted: dict[str, str] | None) -> _Results:
    """Return the result of each probe, and under the empty name the versions that gave them."""
    with tempfile.TemporaryDirectory() as scratch:
        if wanted is not None:
            Path(scratch, "wanted.json").write_text(json.dumps(wanted))
        environment = dict.fromkeys(("HOME", "TMPDIR"), scratch) | {
            "PATH": os.defpath,
            "PYTHONPATH": str(ROOT),
            "OMP_NUM_THREADS": "1",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "CUDA_VISIBLE_DEVICES": "",
        }
        command, journal = [python, "-m", "tools.probing.run", only], Path(scratch, "journal")
        for _ in range(RESTARTS):
            done = subprocess.run(
                command, cwd=scratch, env=environment, input=b"", capture_output=True, check=False
            )
            if done.returncode == 0:
                return dict(map(json.loads, journal.read_text().splitlines()))
            if not journal.exists():
                break
        sys.exit(done.stderr.decode(errors="replace"))


def record(table: dict[str, Any], release: Release, only: str, results: _Results) -> None:
    """Replace the column of one release."""
    width, place = max(measured_releases()[-1], release).minor + 1, release.minor
    table["measured"][str(release)] = results.pop("")
    rows = table["rows"]
    names = {*rows, *(name for name, result in results.items() if result)}
    for name in filter(re.compile(only).search, names):
        old, result = Row(*rows.get(name, [""] * 4)), results.get(name, {})
        missing = ABSENT if name in results or str(release) in IN_FULL else NOT_MEASURED
        default, fullgraph = (
            letters[:place].ljust(place, NOT_MEASURED)
            + result.get(mode, missing)
            + letters[place + 1 :].ljust(width - place - 1, NOT_MEASURED)
            for mode, letters in (("default", old.default), ("fullgraph", old.fullgraph))
        )
        probe = old.probe if result.get("default", TRACED) == TRACED else result["probe"]
        rows[name] = Row(default, fullgraph, result.get("topic", old.topic), probe)


def load() -> dict[str, Any]:
    return dict(json.loads(TABLE.read_text("utf-8")))


def save(table: dict[str, Any]) -> None:
    """Write a line for each entry, so that a diff shows what changed."""

    def lines(entries: dict[str, Any]) -> str:
        return ",\n".join(f"{json.dumps(key)}: {json.dumps(one)}" for key, one in entries.items())

    parts = {
        "legend": LEGEND,
        "measured": dict(sorted(table["measured"].items(), key=lambda one: Release.parse(one[0]))),
        "rows": {k: row for k, row in sorted(table["rows"].items()) if row[0].strip("-_")},
    }
    text = ",\n".join(f'"{name}": {{\n{lines(part)}\n}}' for name, part in parts.items())
    TABLE.write_text(f"{{\n{text}\n}}\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON", help="an interpreter with torch")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the names to probe")
    options = parser.parse_args()
    pythons = [str(Path(python).absolute()) for python in options.pythons]
    releases = {
        Release.parse(subprocess.check_output([python, "-c", _ASK], text=True).strip()): python
        for python in pythons
    }
    for release in sorted(releases, key=lambda release: str(release) not in IN_FULL):
        rows = {name: Row(*row) for name, row in load()["rows"].items()}
        failing = {
            name: "both modes" if row.is_capturable else "default mode"
            for name, row in rows.items()
            if row.is_untraceable
        }
        wanted = None if str(release) in IN_FULL else failing
        results = run_probes(releases[release], options.only, wanted)
        table = load()
        record(table, release, options.only, results)
        save(table)
        print(f"{release}: {sum(map(bool, results.values()))} probes", flush=True)


if __name__ == "__main__":
    main()
