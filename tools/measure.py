"""Measure the witnesses with the given interpreters, and update the tables and the pages.

Only the programs that changed, or that lack a result for an interpreter's torch, are run. Each
result is recorded as it comes, so the same command resumes a run that was cut short.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dynamolint.confirm.witness_runner import Bench, open_bench, run_witnesses
from dynamolint.confirm.witnesses import Trial, in_running_order, trial_of
from dynamolint.engine import catalog
from dynamolint.engine.catalog import RulePage
from dynamolint.engine.measurements import (
    TWIN_SUFFIX,
    Measurements,
    Outcome,
    fingerprint,
    gpus_needed,
)
from dynamolint.output.trials import describe_bench, trials_as_json
from dynamolint.project.errors import UsageError
from dynamolint.project.writing import write_atomically

if TYPE_CHECKING:
    from tools import generate_docs
else:
    import generate_docs


def record(program: Path, digest: str, bench: Bench, outcome: Outcome) -> bool:
    """Read the table anew, since another run may have written it."""
    if not program.is_file() or fingerprint(program) != digest:
        print(f"{program} has changed since it ran, and is left out", file=sys.stderr)
        return False
    table = Measurements(program.parent.parent)
    table.record(program, bench.release, bench.setup, outcome)
    table.save()
    return True


def differs_with_inductor(program: Path, rule: RulePage) -> bool:
    witness = program.stem.removesuffix(TWIN_SUFFIX)
    return any(
        (harm := rule.measurements.harm(witness, release, fullgraph=is_strict, inductor=True))
        and harm.is_inductors
        for release in catalog.measured_releases()
        for is_strict in (False, True)
    )


def measure(bench: Bench, owners: dict[Path, RulePage], jobs: int | None) -> Iterator[Trial]:
    stale = {
        program: fingerprint(program)
        for program, rule in owners.items()
        if gpus_needed(program) <= bench.gpus
        and not Measurements(rule.folder).is_current(program, bench.release, bench.setup)
    }
    print(f"{describe_bench(bench)}: {len(stale)} to run", flush=True)
    results = run_witnesses(bench, list(stale), jobs=jobs, on_note=lambda n: print(n, flush=True))
    for done, result in enumerate(results, 1):
        program, outcome, reason = result
        if record(program, stale[program], bench, outcome):
            name = f"{owners[program].folder.name}/{program.stem}"
            print(f"{done}/{len(stale)}", bench.release, name, *outcome, reason, flush=True)
            yield trial_of(result, owners[program], bench)


def load(path: Path) -> None:
    """Take in a report of `--save`, or of `dynamolint confirm --format json`."""
    try:
        report = json.loads(path.read_text("utf-8"))
        bench = Bench("", report["torch"], report["device"], report["backend"])
        rows = [
            (row["rule"], row["witness"], row["sha256"], Outcome(**row["outcome"]))
            for row in report["witnesses"]
            if row["outcome"]
        ]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{path} is no report of a run of witnesses: {error!r}") from None
    recorded = sum(
        record(rule.folder / "witnesses" / f"{witness}.py", digest, bench, outcome)
        for name, witness, digest, outcome in rows
        for rule in catalog.resolve([name])
    )
    print(f"{describe_bench(bench)}: {recorded} recorded")


def update_tables(options: argparse.Namespace) -> None:
    rules = catalog.resolve(name.replace("_", "-") for name in options.rule or ["DYN"])
    owners = in_running_order(rules)
    if options.worse_with_inductor:
        owners = {path: rule for path, rule in owners.items() if differs_with_inductor(path, rule)}
    for path in options.load or ():
        load(path)
    for python in options.pythons or [sys.executable] * (not options.load):
        bench = open_bench(python, options.device, options.backend)
        trials = []
        for trial in measure(bench, owners, options.jobs):
            trials.append(trial)
            if options.save:
                write_atomically(options.save, trials_as_json(trials, bench).encode())


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pythons", nargs="*", metavar="PYTHON", help="this interpreter by default")
    add("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    add("--backend", help="aot_eager on a CPU and inductor on a GPU by default")
    add("--rule", action="append", help="a folder, a code or the start of one; all by default")
    add("--jobs", type=int, help="programs to run at a time; one for each core by default")
    add(
        "--worse-with-inductor",
        action="store_true",
        help="only the witnesses on which Inductor does worse in some release, and their twins",
    )
    add("--save", type=Path, metavar="FILE", help="also keep this run's results in one file")
    add("--load", type=Path, metavar="FILE", action="append", help="record the results in one")
    options = parser.parse_args(arguments)
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be above 0")
    if options.save and len(options.pythons) > 1:
        parser.error("--save takes the results of one interpreter")
    if options.save and not options.save.parent.is_dir():
        parser.error(f"no such folder: {options.save.parent}")
    return options


def main() -> None:
    try:
        update_tables(parse(sys.argv[1:]))
    except UsageError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    catalog.all_rules.cache_clear()  # they hold the tables as these were
    catalog.measured_releases.cache_clear()
    generate_docs.write_pages()


if __name__ == "__main__":
    main()
