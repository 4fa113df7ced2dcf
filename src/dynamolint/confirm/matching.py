"""Laying what Dynamo did beside what was predicted."""

import ast
import os
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dynamolint.confirm.recording import Event, Line, Recording
from dynamolint.engine.report import Finding, Report
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.project import shown_path
from dynamolint.project.text import read_text

_MANY_COMPILATIONS = 5
_EFFECTS = {"break": "graph-break", "skip": "graph-break", "error": "crash", "frame": "recompile"}
_PLUMBING = re.compile(r"[\\/]torch[\\/]|[\\/]lib[\\/]python3[.\d]*[\\/](?!.*-packages)|[\\/]<")
# These faults lie in AOTAutograd or in Inductor, which other backends leave out.
_NEEDING_AUTOGRAD_BACKEND = ("DYN104", "DYN105", "DYN511", "DYN512", "DYN513", "DYN514")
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


@cache
def _statement_starts(path: str) -> dict[int, int]:
    """Map each line to the first of its statement, as Dynamo's line can be off within one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(read_text(Path(path)))
    except (UnreadableSourceError, SyntaxError, RecursionError, ValueError):
        return {}
    starts = {}
    for node in ast.walk(tree):  # outer statements first, so that inner ones win
        if isinstance(node, ast.stmt):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            starts.update(dict.fromkeys(range(first, (node.end_lineno or first) + 1), first))
    return starts


def _statement(path: str, line: int) -> Line:
    real = os.path.realpath(path)
    return real, _statement_starts(real).get(line, line)


class _Matcher:
    def __init__(
        self, recording: Recording, own_files: Collection[Path], backend: str | None
    ) -> None:
        self._recording = recording
        self._backend = backend
        self._own = {os.path.realpath(path) for path in own_files}
        frames = recording.of("frame")
        self._traced = {_statement(*at) for e in frames for at in e.lines if at[0] in self._own}
        self._sites = {_statement(*event.stack[0]) for event in recording.of("site")}
        calls = recording.of("call")
        self._calls = {
            _statement(*e.stack[0]): e.count for e in sorted(calls, key=lambda e: e.count)
        }
        often = {e.stack: e for e in frames if e.count >= _MANY_COMPILATIONS}
        self.faults = [*recording.of("break", "skip", "error"), *often.values()]
        self.explained: set[Event] = set()

    def own_line(self, event: Event) -> Line | None:
        return next((at for at in reversed(event.stack) if at[0] in self._own), None)

    def _is_at(self, event: Event, places: set[Line], finding: Finding) -> bool:
        if event.kind == "frame":
            lines = (_statement(*at) for at in event.lines if at[0] in self._own)
            outer = {_statement(step.path, step.line) for step in finding.trace}
            return finding.effect == "recompile" and not (places | outer).isdisjoint(lines)
        own = self.own_line(event)
        return own is not None and _statement(*own) in places

    def judge(self, finding: Finding) -> tuple[str, str]:
        steps = [_statement(step.path, step.line) for step in finding.trace]
        # The last steps are the use, where the finding is at a class, a hook or a transform.
        places = {_statement(finding.path, finding.line), *steps[1:][-1:]}
        crashes = self._recording.of("crash") if finding.effect == "crash" else []
        seen = [e for e in (*self.faults, *crashes) if self._is_at(e, places, finding)]
        self.explained.update(seen)
        if seen:
            return "confirmed", seen[0].reason
        site = steps[0] if steps else None
        calls = self._calls.get(site, 0) if site else 0
        is_hidden = (
            finding.code.startswith("DYN6") and self._backend not in (None, "inductor")
        ) or (finding.code in _NEEDING_AUTOGRAD_BACKEND and self._backend == "eager")
        if finding.code == "DYN501" and site in self._sites:
            is_used = calls and self._recording.of("frame")
            return ("refuted", "") if is_used else ("confirmed", "nothing was compiled for it")
        is_reached = not places.isdisjoint(self._traced)
        if not is_reached and not (
            site in self._sites and (is_hidden or finding.effect == "wrong-result")
        ):
            return "not-reached", ""
        if is_hidden or finding.effect in ("wrong-result", "no-effect"):
            return "not-observable", ""
        if (
            finding.effect == "recompile"
            and max(self._calls.values(), default=0) < _MANY_COMPILATIONS
        ):
            return "not-observable", "too few calls"
        return "refuted", ""

    def missed(self) -> Iterator[Missed]:
        causes: dict[Line, Missed] = {}
        for event in self.faults:
            readable = [
                at for at in event.stack if not _PLUMBING.search(at[0]) or at[0] in self._own
            ]
            if (
                event in self.explained
                or not readable
                or any(map(event.reason.__contains__, _ASKED_FOR))
            ):
                continue
            cause, (path, line) = readable[-1], self.own_line(event) or readable[-1]
            origin = f"{_short(cause[0])}:{cause[1]}" if cause[0] != path else None
            reason = event.reason
            if event.kind == "frame":
                reason = f"compiled {event.count} times" + f": {reason}" * bool(reason)
            shown = shown_path(path) if path in self._own else _short(path)
            found = Missed(shown, line, _EFFECTS[event.kind], reason, origin, event.kind == "skip")
            causes.setdefault(_statement(*cause), found)
        yield from sorted(causes.values(), key=lambda missed: (missed.path, missed.line))


def _short(path: str) -> str:
    """Name a file of an installed package from the package's own folder."""
    inside = re.split(r"[\\/](?:site|dist)-packages[\\/]", path)
    return inside[-1] if len(inside) > 1 else shown_path(path)


def _revealed_entry_points(report: Report, recording: Recording) -> list[str]:
    resolved = {_statement(site.path, site.line) for site in report.entries if site.target}
    known = {site.target.removesuffix(".forward") for site in report.entries if site.target}
    sites = [e for e in recording.of("site") if _statement(*e.stack[0]) not in resolved]
    names = {event.target for event in sites if event.target} - known
    return sorted(name for name in names if not name.startswith("torch."))


def compare(
    report: Report, recording: Recording, own_files: Collection[Path], backend: str | None
) -> Comparison:
    matcher = _Matcher(recording, own_files, backend)
    judged = tuple((f, *matcher.judge(f)) for f in report.findings if f.effect is not None)
    missed = tuple(matcher.missed())
    return Comparison(
        report, recording, judged, missed, tuple(_revealed_entry_points(report, recording))
    )
