"""What one run says about each finding."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from dynamolint.confirm.recording import Event, Line, Recording
from dynamolint.confirm.statements import class_at, function_at, statement_at
from dynamolint.confirm.symptoms import Symptoms, symptoms_of
from dynamolint.engine.report import Finding, Report, file_of

MANY_COMPILATIONS = 5
# A second compilation is the usual price of making a size dynamic.
_USUAL_COMPILATIONS = 2
_LIMIT = re.compile(r"(?i)(recompile|cache.size).?limit")
_TRACING = ("break", "skip", "error", "frame")


class _Claim(NamedTuple):
    """A finding, in the terms of a recording."""

    effect: str | None
    line: int
    symptoms: Symptoms
    site: Line | None
    places: frozenset[Line]
    functions: frozenset[Line]
    """Those that lead from the compile site to the finding."""
    below: frozenset[Line]
    """The traced function that holds it and all that this calls, or none if it is in eager code."""


def _guard_fits(frame: Event, claim: _Claim) -> bool:
    """A log lacks the lines that were traced, but a guard on a Python value says where it is."""
    if not claim.below:  # what changes is an argument
        return True
    if frame.lines:
        return any(function_at(*at) in claim.below for at in frame.lines)
    return " mismatch" not in frame.reason  # which is about a tensor


def _called_below(start: Line, calls: Collection[tuple[Line | None, Line]]) -> frozenset[Line]:
    found = [start] if any(callee == start for _, callee in calls) else []
    for function in found:
        found += {callee for caller, callee in calls if caller == function}.difference(found)
    return frozenset(found)


def _faults_in(recording: Recording) -> list[Event]:
    """Giving up at the recompile limit is the end of a recompilation, and no further fault."""
    failures = recording.of("break", "skip", "error")
    at_limit = {event.stack for event in failures if _LIMIT.search(event.reason)}
    often = {
        (frame.stack, frame.site): frame
        for frame in sorted(recording.of("frame"), key=lambda frame: frame.count)
        if frame.count >= MANY_COMPILATIONS or frame.stack in at_limit
    }
    recompiled = {stack for stack, _ in often}
    others = [e for e in failures if not (e.stack in recompiled and _LIMIT.search(e.reason))]
    return [*others, *often.values()]


class Judge:
    def __init__(
        self, report: Report, recording: Recording, own_files: Collection[Path], backend: str | None
    ) -> None:
        self._report, self._recording, self._backend = report, recording, backend
        self.own = {os.path.realpath(path) for path in own_files}
        frames = recording.of("frame")
        self._traced = self._statements(at for frame in frames for at in frame.lines)
        self.faults = _faults_in(recording)
        self._others = recording.of("crash", "raised", "cuda-graphs-skipped", "unfused")
        self.explained: set[Event] = set()

    def _statements(self, lines: Iterable[Line]) -> set[Line]:
        return {statement_at(*at) for at in lines if at[0] in self.own}

    def own_line(self, event: Event) -> Line | None:
        """Return the innermost line of the user's own code that led to an event."""
        return next((at for at in (*event.callers, *event.stack)[::-1] if at[0] in self.own), None)

    def _claim(self, finding: Finding) -> _Claim:
        steps = [statement_at(file_of(step), step.line) for step in finding.trace]
        site = steps[0] if steps else None
        # The last step is the use, where the finding is at a class, a hook or a transform.
        places = {statement_at(finding.path, finding.line), *steps[1:][-1:]}
        calls = [
            (
                function_at(file_of(caller), caller.line) if caller else None,
                function_at(file_of(callee), callee.line),
            )
            for entry in self._report.entries
            if statement_at(entry.path, entry.line) == site
            for caller, callee in entry.calls
        ]
        home = function_at(finding.path, finding.line)
        functions = {home, *(function_at(file_of(step), step.line) for step in finding.trace[1:])}
        return _Claim(
            finding.effect,
            finding.line,
            symptoms_of(finding.rule),
            site,
            frozenset(places),
            frozenset(functions | {callee for caller, callee in calls if caller is None}),
            _called_below(home, calls),
        )

    def _at_site(self, claim: _Claim, kind: str) -> list[Event]:
        return [e for e in self._recording.of(kind) if claim.site in self._statements(e.site)]

    def _called_from(self, claim: _Claim) -> set[Line]:
        calls = self._at_site(claim, "call")
        return self._statements(filter(None, map(self.own_line, calls)))

    def _is_near(self, event: Event, claim: _Claim) -> bool:
        if event.site and claim.site not in self._statements(event.site):
            return False
        if event.kind in _TRACING:
            own = self.own_line(event)
            is_on_the_way = own is not None and function_at(*own) in claim.functions
            return is_on_the_way or not claim.places.isdisjoint(self._statements(event.callers))
        passed = {function_at(*at) for at in event.stack if at[0] in self.own}
        return bool(
            event.site or passed & claim.functions or self._called_from(claim) & claim.places
        )

    def _escapes(self, event: Event, claim: _Claim) -> bool:
        """Dynamo knows the line of an error only if it meets it while tracing."""
        path, first = min(claim.places)
        is_inside = any(at[0] == path and first <= at[1] <= claim.line for at in event.stack)
        if is_inside and event.kind in ("error", "crash"):
            return True
        if event.kind != "raised" or claim.site not in self._statements(event.site):
            return False
        is_placed = any(fault.reason == event.reason for fault in self.faults)
        return not is_placed and not claim.places.isdisjoint(self._traced)

    def _shows_recompiling(self, frame: Event, claim: _Claim) -> bool:
        # The attempt that meets the recompile limit traces nothing, so the earlier ones speak.
        attempts = (one for one in self._recording.of("frame") if one.stack == frame.stack)
        lines = frame.lines or [at for one in attempts for at in one.lines]
        if not claim.places.isdisjoint(self._statements(lines)):
            return True
        if self._recording.logs:
            return function_at(*frame.stack[0]) in claim.functions and _guard_fits(frame, claim)
        # What changes may be an argument, and then the finding is at the call.
        is_in_caller = claim.places.isdisjoint(self._traced)
        return is_in_caller and claim.site in self._statements(frame.site)

    def _shows(self, event: Event, claim: _Claim) -> bool:
        if claim.symptoms.is_named_in(event.reason) and self._is_near(event, claim):
            return True
        if claim.symptoms.escapes and self._escapes(event, claim):
            return True
        if event.kind == "frame":
            may_recompile = claim.effect == "recompile" or claim.symptoms.recompiles
            return may_recompile and self._shows_recompiling(event, claim)
        if event.kind in ("crash", "raised") and claim.effect != "crash":
            return False
        own = self.own_line(event)
        if own is not None and claim.places & {statement_at(*own), class_at(*own)}:
            return True
        # Where none of the user's code was being traced, what was compiled is at fault.
        is_elsewhere = event.kind in _TRACING and not self._statements(event.stack)
        return is_elsewhere and claim.site in claim.places & self._statements(event.site)

    def verdict(self, finding: Finding) -> tuple[str, str]:
        """Return the finding's status, and the reason for it."""
        claim = self._claim(finding)
        seen = [event for event in (*self.faults, *self._others) if self._shows(event, claim)]
        self.explained.update(seen)
        # Dynamo's error, and the exception that carries it to the caller, are one event.
        carried = {event.reason for event in seen if event.kind not in _TRACING}
        self.explained.update(fault for fault in self.faults if fault.reason in carried)
        if seen:
            return "confirmed", seen[0].reason
        if self._recording.logs:
            return "not-observable", "the log does not show it"
        is_compiled = bool(self._at_site(claim, "site"))
        if claim.symptoms.makes_no_graph and is_compiled:
            return self._verdict_on_graphs(claim)
        return self._verdict_on_silence(claim, is_compiled)

    def _verdict_on_graphs(self, claim: _Claim) -> tuple[str, str]:
        if self._at_site(claim, "frame"):
            return "refuted", ""
        if self._recording.was_cut_short and not self._at_site(claim, "call"):
            return "not-observable", "the run ended early"
        return "confirmed", "nothing was compiled for it"

    def _verdict_on_silence(self, claim: _Claim, is_compiled: bool) -> tuple[str, str]:
        lack = self._lack(claim.symptoms.needs)
        is_invisible = bool(lack) or claim.effect in ("wrong-result", "no-effect")
        calls = self._at_site(claim, "call")
        if claim.places.isdisjoint(self._traced | self._called_from(claim)) and not (
            is_invisible and is_compiled
        ):
            return "not-reached", ""
        if is_invisible:
            return "not-observable", lack
        if claim.effect == "crash" and self._recording.was_cut_short:
            return "not-observable", "the run ended early"
        if claim.effect == "recompile" and self._is_too_short(claim, calls):
            return "not-observable", "too few calls"
        return "refuted", ""

    def _is_too_short(self, claim: _Claim, calls: list[Event]) -> bool:
        frames = self._at_site(claim, "frame")
        is_growing = any(frame.count > _USUAL_COMPILATIONS for frame in frames)
        return is_growing or all(call.count < MANY_COMPILATIONS for call in calls)

    def _lack(self, needs: str | None) -> str:
        """Return why this run could not have the fault, if it could not."""
        if (needs == "autograd" and self._backend == "eager") or (
            needs in ("cuda-graphs", "inductor") and self._backend not in (None, "inductor")
        ):
            return f"the backend `{self._backend}` hides it"
        return (
            "no GPU was used" if needs == "cuda-graphs" and not self._recording.of("cuda") else ""
        )
