"""Run the witnesses under each option of `dynamolint plan`, with the given interpreters.

Only the results that the table lacks are taken, so the same command resumes a run.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from dynamolint.confirm.witness_runner import open_bench, run_witnesses
from dynamolint.engine import catalog
from dynamolint.engine.plan.options import MEASURED, OPTIONS, Option
from dynamolint.project.releases import Release

Table = dict[str, dict[str, dict[str, str]]]


def with_option(option: Option, program: str) -> str:
    if option.argument:
        keyword, old, new = option.argument
        assert f"{keyword}={old}" in program
        return program.replace(f"{keyword}={old}", f"{keyword}={new}")
    program = program.replace(*option.variation)
    return "\n".join(
        [*(f"import {name}" for name in option.modules), *option.statements(), program]
    )


def programs() -> Iterator[tuple[str, str, str]]:
    """Yield each option's name with each of its forms, and the program that has both."""
    for option in OPTIONS:
        for rule, witnesses in option.witnesses.items():
            for witness in witnesses:
                path = catalog.all_rules()[rule].folder / "witnesses" / f"{witness}.py"
                yield option.name, f"{rule}/{witness}", with_option(option, path.read_text("utf-8"))


def save(table: Table) -> None:
    def row(outcomes: dict[str, str]) -> str:
        return json.dumps({one: outcomes[one] for one in sorted(outcomes, key=Release.parse)})

    options = (
        f' "{name}": {{\n'
        + ",\n".join(f'  "{form}": {row(forms[form])}' for form in forms)
        + "\n }"
        for name, forms in table.items()
    )
    MEASURED.write_text("{\n" + ",\n".join(options) + "\n}\n", "utf-8")


def measure(python: str, table: Table, jobs: int | None) -> None:
    bench = open_bench(python, "cpu")
    release = str(bench.release)
    with tempfile.TemporaryDirectory() as folder:
        rows = {}
        for number, (name, form, text) in enumerate(programs()):
            if release not in table[name][form]:
                path = Path(folder, f"program_{number}.py")
                path.write_text(text, "utf-8")
                rows[path] = name, form
        for program, outcome, reason in run_witnesses(bench, list(rows), jobs=jobs):
            name, form = rows[program]
            table[name][form][release] = outcome.default
            print(release, name, form, outcome.default, reason, flush=True)
            save(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", metavar="PYTHON", help="this one by default")
    parser.add_argument("--jobs", type=int, help="programs to run at a time")
    arguments = parser.parse_args()
    known: Table = json.loads(MEASURED.read_text("utf-8"))
    table: Table = {}
    for name, form, _ in programs():
        table.setdefault(name, {})[form] = known.get(name, {}).get(form, {})
    for python in arguments.pythons or [sys.executable]:
        measure(python, table, arguments.jobs)
    save(table)


if __name__ == "__main__":
    main()
