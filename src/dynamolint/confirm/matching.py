"""Laying what Dynamo did beside what was predicted."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from dynamolint.confirm.recording import Line, Recording
from dynamolint.confirm.statements import statement_at
from dynamolint.confirm.verdicts import Judge
from dynamolint.engine.report import Finding, Report
from dynamolint.project.project import shown_path

_EFFECTS = {"break": "graph-break", "skip": "graph-break", "error": "crash", "frame": "recompile"}
_PLUMBING = re.compile(r"[\\/]torch[\\/]|[\\/]lib[\\/]python3[.\d]*[\\/](?!.*-packages)|[\\/]<")
_ASKED_FOR = ("torch.compiler.disable", "torch._dynamo.graph_break", "torch._dynamo.disable")


@dataclass(frozen=True)
class Missed:
    path: str
    line: int
    effect: str
    reason: str
    origin: str | None
    """The line of other code where it really happened, if that is not the user's own."""
    skips_frame: bool


@dataclass(frozen=True)
class Comparison:
    report: Report
    recording: Recording
    confirmations: tuple[tuple[Finding, str, str], ...]
    """Each finding, with its status and Dynamo's own reason."""
    missed: tuple[Missed, ...]
    entry_points: tuple[str, ...]

    @property
    def has_failed(self) -> bool:
        is_confirmed = any(status == "confirmed" for _, status, _ in self.confirmations)
        return is_confirmed or bool(self.missed) or self.recording.has_failed


def _missed(judge: Judge, recording: Recording) -> list[Missed]:
    escaped = [event.reason for event in recording.of("crash", "raised")]
    causes: dict[Line, Missed] = {}
    for event in judge.faults:
        if event in judge.explained or any(map(event.reason.__contains__, _ASKED_FOR)):
            continue
        own = judge.own_line(event)
        readable = [at for at in event.stack if at[0] in judge.own or not _PLUMBING.search(at[0])]
        cause = readable[-1] if readable else own
        if cause is None:
            continue
        path, line = own or cause
        origin = f"{_short(cause[0])}:{cause[1]}" if cause[0] != path else None
        reason = event.reason
        if event.kind == "frame":
            reason = f"compiled {event.count} times" + f": {reason}" * bool(reason)
        # Under `fullgraph=True`, the frame that Dynamo gives up does not run at all.
        is_raised = event.kind == "skip" and any(text.endswith(reason) for text in escaped)
        kind = "error" if is_raised else event.kind
        shown = shown_path(path) if own else _short(path)
        found = Missed(shown, line, _EFFECTS[kind], reason, origin, kind == "skip")
        causes.setdefault(statement_at(*cause), found)
    return sorted(causes.values(), key=lambda missed: (missed.path, missed.line))


def _short(path: str) -> str:
    """Name a file of an installed package from the package's own folder."""
    inside = re.split(r"[\\/](?:site|dist)-packages[\\/]", path)
    return inside[-1] if len(inside) > 1 else shown_path(path)


def _revealed_entry_points(report: Report, recording: Recording) -> list[str]:
    resolved = {statement_at(site.path, site.line) for site in report.entries if site.target}
    known = {site.target.removesuffix(".forward") for site in report.entries if site.target}
    sites = [
        e
        for e in recording.of("site")
        if resolved.isdisjoint(statement_at(*at) for at in e.site[-1:])
    ]
    names = {event.target for event in sites if event.target} - known
    return sorted(name for name in names if not name.startswith("torch."))


def compare(
    report: Report, recording: Recording, own_files: Collection[Path], backend: str | None
) -> Comparison:
    judge = Judge(report, recording, own_files, backend)
    judged = tuple((f, *judge.verdict(f)) for f in report.findings if f.effect is not None)
    missed = tuple(_missed(judge, recording))
    return Comparison(
        report, recording, judged, missed, tuple(_revealed_entry_points(report, recording))
    )
