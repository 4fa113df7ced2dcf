"""The results of a confirm-run, for people and as JSON."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from dynamolint.confirm.matching import Comparison
from dynamolint.confirm.witness_runner import Bench
from dynamolint.confirm.witnesses import Trial
from dynamolint.engine.measurements import Outcome
from dynamolint.output.terminal import Painter, counted

_STYLES = {"agrees": "good", "differs": "error", "confirmed": "error", "refuted": "good"}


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
            "status": trial.status,
            "outcome": trial.seen._asdict() if trial.seen else None,
            "expected": trial.expected._asdict() if trial.expected else None,
            "reason": trial.reason,
        }
        for trial in trials
    ]
    where = {"torch": bench.version, "device": bench.device, "backend": bench.backend}
    return json.dumps({"version": 1, **where, "witnesses": rows}, indent=1)


def comparison_lines(comparison: Comparison, paint: Painter) -> Iterator[str]:
    for wanted in ("confirmed", "refuted", "not-observable"):
        for finding, status, _ in comparison.confirmations:
            if status == wanted:
                text = f"{finding.path}:{finding.line}: {finding.code} {finding.message}"
                yield paint(f"{status:15}", _STYLES.get(status, "dim")) + paint(text)
    for missed in comparison.missed:
        details = [*filter(None, [missed.origin and f"in {missed.origin}"])]
        details += ["the whole frame ran eagerly"] * missed.skips_frame
        text = f"{missed.path}:{missed.line}: {missed.effect}: {missed.reason}"
        yield paint(f"{'missed':15}", "warning") + paint(text + "".join(f" ({d})" for d in details))
    if comparison.entry_points:
        yield "To check what the analysis could not see compiled, add this to pyproject.toml:"
        yield "  [tool.dynamolint]"
        yield paint(f"  entry-points = {json.dumps(comparison.entry_points)}")
    yield from map(paint, _closing_lines(comparison))


def _closing_lines(comparison: Comparison) -> Iterator[str]:
    recording = comparison.recording
    counts = Counter(status for _, status, _ in comparison.confirmations)
    statuses = ("confirmed", "refuted", "not-reached", "not-observable")
    listed = ", ".join(f"{counts[status]} {status}" for status in statuses)
    frames = counted(len(recording.of("frame")), "compilation")
    yield f"{listed}, {len(comparison.missed)} missed (torch {recording.torch_version}; {frames})"
    if not recording.of("frame"):
        yield "nothing was compiled in this run" + (
            "" if recording.of("start") else ": no Python process of it read PYTHONPATH"
        )
    for event in recording.of("blind")[:1]:
        yield f"this torch could not be watched: {event.reason}"
    if recording.of("stopped"):
        yield "the command was stopped, as --steps asked"
    elif recording.was_interrupted:
        yield "the command was interrupted; this is the report so far"
    elif recording.has_failed:
        cause = "".join(f": {event.reason}" for event in recording.of("crash")[:1])
        yield f"the command failed with status {recording.status}{cause}; this is the report so far"


def comparison_as_json(comparison: Comparison) -> str:
    recording = comparison.recording
    printed: dict[str, Any] = comparison.report.to_json()
    judged = {id(finding): (status, why) for finding, status, why in comparison.confirmations}
    for finding, row in zip(comparison.report.findings, printed["findings"], strict=True):
        row["confirmation"], row["reason"] = judged.get(id(finding), (None, ""))
    printed["missed"] = [vars(missed) for missed in comparison.missed]
    printed["entry_points"] = list(comparison.entry_points)
    printed["run"] = {
        "command": list(recording.command),
        "status": recording.status,
        "torch": recording.torch_version,
        "processes": len(recording.of("torch")),
        "stopped": bool(recording.of("stopped")),
        "interrupted": recording.was_interrupted,
    }
    return json.dumps(printed, indent=1)
