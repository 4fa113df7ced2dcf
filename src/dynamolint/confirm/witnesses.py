"""Running the rules' witnesses here, and comparing with what the tables expect."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dynamolint.confirm.journal import Journal
from dynamolint.confirm.witness_runner import Bench, Result, run_witnesses
from dynamolint.engine.catalog import RulePage
from dynamolint.engine.measurements import TWIN_SUFFIX, Outcome, gpus_needed

_RUN_FIRST = ("DYN1", "DYN6")
"""The founding rules, and those that only a GPU can show, should a run be cut short."""
_NO_PACKAGE = re.compile(r"ModuleNotFoundError: No module named '(?!torch|functorch)")


class Trial(NamedTuple):
    rule: RulePage
    program: str
    seen: Outcome | None
    """None if it was skipped, for want of a GPU or of a package that it imports."""
    expected: Outcome | None
    reason: str

    @property
    def path(self) -> Path:
        return self.rule.folder / "witnesses" / f"{self.program}.py"

    @property
    def status(self) -> str:
        if self.seen is None:
            return "skipped"
        return (
            "unmeasured"
            if self.expected is None
            else "agrees"
            if self.seen == self.expected
            else "differs"
        )


def in_running_order(rules: Sequence[RulePage]) -> dict[Path, RulePage]:
    ordered = sorted(rules, key=lambda rule: not rule.code.startswith(_RUN_FIRST))
    return {program: rule for rule in ordered for program in rule.programs}


def trials(
    bench: Bench,
    rules: Sequence[RulePage],
    timeout: float,
    *,
    jobs: int | None = 1,
    journal_folder: Path | None = None,
    on_note: Callable[[str], object] = lambda note: None,
) -> Iterator[Trial]:
    """Yield each program's trial as it ends. Only a run that was cut short leaves a journal."""
    owners = in_running_order(rules)
    runnable = []
    for program, rule in owners.items():
        if (needed := gpus_needed(program)) <= bench.gpus:
            runnable.append(program)
        else:
            reason = "it needs a GPU" if needed == 1 else f"it needs {needed} GPUs"
            yield Trial(rule, program.stem, None, _expected(rule, program.stem, bench), reason)
    journal = Journal(journal_folder, bench, runnable, timeout)
    if resumed := journal.results():
        on_note(
            f"resuming an unfinished run, which has {len(resumed)} of {len(runnable)} results; "
            "--no-cache starts afresh"
        )
    for result in resumed:
        runnable.remove(result.program)
        yield trial_of(result, owners[result.program], bench)
    for result in run_witnesses(bench, runnable, timeout, jobs=jobs, on_note=on_note):
        journal.add(result)
        yield trial_of(result, owners[result.program], bench)
    journal.discard()


def trial_of(result: Result, rule: RulePage, bench: Bench) -> Trial:
    name = result.program.stem
    expected = _expected(rule, name, bench)
    lacks_package = result.outcome.default == "invalid" and _NO_PACKAGE.match(result.reason)
    return Trial(rule, name, None if lacks_package else result.outcome, expected, result.reason)


def _expected(rule: RulePage, program: str, bench: Bench) -> Outcome | None:
    measured = rule.measurements.expected(program, bench.release, bench.setup)
    if measured is not None:
        return measured
    witness = program.removesuffix(TWIN_SUFFIX)
    reported = rule.measurements.harm(witness, bench.release, fullgraph=False)
    effect = reported.effect if reported and witness == program else "clean"
    return Outcome(effect, effect) if witness in rule.measurements.reported else None
