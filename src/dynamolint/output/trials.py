"""What the witnesses did beside what the tables expect, for people and as JSON."""

import json
from collections import Counter
from collections.abc import Sequence

from dynamolint.confirm.witness_runner import Bench
from dynamolint.confirm.witnesses import Trial
from dynamolint.engine.measurements import Outcome, fingerprint
from dynamolint.output.terminal import Painter, counted

_STYLES = {"agrees": "good", "differs": "error"}


def describe_bench(bench: Bench) -> str:
    return f"torch {bench.version} on {bench.device}, backend {bench.backend}"


def _describe(outcome: Outcome) -> str:
    is_same = outcome.fullgraph == outcome.default
    strict = "raises" if outcome.fullgraph == "crash" else outcome.fullgraph
    return outcome.default + ("" if is_same else f" (fullgraph: {strict})")


def trial_line(trial: Trial, paint: Painter) -> str:
    seen = f"{_describe(trial.seen)}, " if trial.seen else ""
    expected = f"expected {_describe(trial.expected)}" if trial.expected else "nothing expected"
    return (
        paint(f"{trial.status:8}", _STYLES.get(trial.status, "dim"))
        + paint(f"{trial.rule.code} {trial.program}: {seen}{expected}")
        + paint(f"  [{trial.reason}]" if trial.reason else "", "dim")
    )


def trial_summary(trials: Sequence[Trial], bench: Bench) -> str:
    counts = Counter(trial.status for trial in trials)
    listed = ", ".join(f"{status}: {count}" for status, count in counts.items())
    return (
        f"{counted(len(trials), 'program')} on {describe_bench(bench)} ({listed or 'none to run'})"
    )


def trials_as_json(trials: Sequence[Trial], bench: Bench) -> str:
    rows = [
        {
            "code": trial.rule.code,
            "rule": trial.rule.name,
            "witness": trial.program,
            "sha256": fingerprint(trial.path),
            "status": trial.status,
            "outcome": trial.seen._asdict() if trial.seen else None,
            "expected": trial.expected._asdict() if trial.expected else None,
            "reason": trial.reason,
        }
        for trial in trials
    ]
    where = {"torch": bench.version, "device": bench.device, "backend": bench.backend}
    return json.dumps({"version": 1, **where, "witnesses": rows}, indent=1)
