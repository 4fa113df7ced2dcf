"""What a program did beside what was predicted, for people and as JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from dynamolint.confirm.matching import Comparison
from dynamolint.output.summary import release_ranges
from dynamolint.output.terminal import Painter, counted

_STYLES = {"confirmed": "error", "refuted": "good"}


def comparison_lines(comparison: Comparison, paint: Painter) -> Iterator[str]:
    is_log = bool(comparison.recording.logs)
    for wanted in ("confirmed",) if is_log else ("confirmed", "refuted", "not-observable"):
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
    yield from map(paint, (_closing_lines_of_logs if is_log else _closing_lines)(comparison))


def _closing_lines_of_logs(comparison: Comparison) -> Iterator[str]:
    recording, report = comparison.recording, comparison.report
    counts = Counter(status for _, status, _ in comparison.confirmations)
    yield (
        f"{counts['confirmed']} confirmed, {counts['not-observable']} not-observable, "
        f"{len(comparison.missed)} missed ({counted(len(recording.logs), 'log')}; "
        f"findings for torch {release_ranges(report.torch)}, {report.torch_origin})"
    )
    yield from (event.reason for event in recording.of("doubt"))
    for event in recording.of("crash")[:1]:
        yield f"the log holds a traceback: {event.reason}"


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
    if recording.logs:
        doubts = [event.reason for event in recording.of("doubt")]
        printed["run"] |= {"status": None, "processes": None, "logs": list(recording.logs)}
        printed["notices"] += doubts
    return json.dumps(printed, indent=1)
