"""Running the rules' witnesses here, and comparing with what the tables expect."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dynamolint.confirm.witness_runner import Bench, run_witnesses
from dynamolint.engine.catalog import RulePage
from dynamolint.engine.measurements import TWIN_SUFFIX, Outcome, needs_cuda


class Trial(NamedTuple):
    rule: RulePage
    program: str
    seen: Outcome | None
    """None if it was skipped, for want of a GPU."""
    expected: Outcome | None
    reason: str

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


def trials(bench: Bench, rules: Sequence[RulePage], timeout: float) -> Iterator[Trial]:
    def can_run(program: Path) -> bool:
        return bench.device_kind == "cuda" or not needs_cuda(program)

    programs = [(rule, path) for rule in rules for path in rule.programs]
    results = run_witnesses(bench, [path for _, path in programs if can_run(path)], timeout)
    for rule, path in programs:
        expected = _expected(rule, path.stem, bench)
        if can_run(path):
            result = next(results)
            yield Trial(rule, path.stem, result.outcome, expected, result.reason)
        else:
            yield Trial(rule, path.stem, None, expected, "it needs a GPU")


def _expected(rule: RulePage, program: str, bench: Bench) -> Outcome | None:
    measured = rule.measurements.expected(program, bench.release, bench.device_kind)
    if measured is not None:
        return measured
    witness = program.removesuffix(TWIN_SUFFIX)
    reported = rule.measurements.harm(witness, bench.release, fullgraph=False)
    effect = reported.effect if reported and witness == program else "clean"
    return Outcome(effect, effect) if witness in rule.measurements.reported else None
