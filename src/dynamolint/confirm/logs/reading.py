"""Saved logs as a recording: each event once, however many ranks and steps repeated it."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from dynamolint.confirm.logs.lines import blocks
from dynamolint.confirm.logs.messages import Message, Place
from dynamolint.confirm.logs.places import PathMap
from dynamolint.confirm.logs.records import Scanner
from dynamolint.confirm.recording import Event, Recording
from dynamolint.project.errors import UsageError
from dynamolint.project.project import shown_path

# Real jobs have hundreds. The limit keeps memory bounded where generated code has ever new paths.
_MOST_MESSAGES = 20_000
_HOW_TO_LOG = "TORCH_LOGS=graph_breaks,recompiles python train.py 2> train.log"


class _Folded:
    """The different messages of all the logs."""

    def __init__(self) -> None:
        self._messages: dict[tuple[str, bool, tuple[Place, ...]], Message] = {}
        self.is_full = False

    def add(self, message: Message) -> None:
        key = message.kind, message.is_brief, message.stack
        known = self._messages.get(key)
        if known is None and len(self._messages) >= _MOST_MESSAGES:
            self.is_full = True
        elif known is None:
            self._messages[key] = message
        elif message.kind == "frame":
            # Each process counts for itself. The attempt that hits the limit compiles nothing.
            most = max(
                known, message, key=lambda each: (each.count + each.hit_limit, each.hit_limit)
            )
            reason = known.reason if known.count > most.count else most.reason
            self._messages[key] = replace(
                most, reason=reason, guarded=known.guarded | message.guarded
            )

    def messages(self) -> list[Message]:
        found = self._messages.values()
        told = {m.stack[-1][:2] for m in found if m.stack and not m.is_brief and m.kind != "frame"}
        skipped = {m.skipped[:2] for m in found if m.skipped}

        def is_told_better(message: Message) -> bool:
            at = message.stack[-1][:2] if message.stack else None
            is_bare_skip = message.kind == "skip" and not message.skipped
            return (message.is_brief and at in told) or (is_bare_skip and at in skipped)

        return list(filterfalse(is_told_better, found))


def _scan(name: str, folded: _Folded) -> bool:
    """Return whether Dynamo wrote to that log."""
    scanner = Scanner(folded.add)
    for block in blocks(name):
        scanner.feed(block)
    scanner.close()
    if scanner.is_in_other_format:
        raise UsageError(
            f"cannot read Dynamo's lines in `{name}`: they must be whole, and as torch 2.4 or "
            "later writes them without TORCH_LOGS_FORMAT"
        )
    return scanner.has_dynamo_lines


def _with_whole_paths(message: Message, known: Collection[str]) -> Message:
    """A guard's path lacks the characters that it shares with torch's, even half a name."""
    guarded = set()
    for place in message.guarded:
        paths = [path for path in known if path.endswith(place.path)]
        if message.stack[0].path in paths:
            paths = [message.stack[0].path]
        guarded.add(place._replace(path=paths[0]) if len(paths) == 1 else place)
    return replace(message, guarded=frozenset(guarded))


def _event(message: Message, paths: PathMap) -> Event | None:
    """Return nothing if the user's innermost line is gone, as another may now have its number."""
    own = [place for place in message.stack if place.path in paths.files]
    if own and paths.line(own[-1]) is None:
        return None
    stack = tuple(filter(None, map(paths.line, message.stack)))
    lines = frozenset(filter(None, map(paths.line, message.guarded)))
    reason = message.reason + " (until the recompile limit)" * message.hit_limit
    return Event(message.kind, stack, reason.strip(), message.count, lines)


def _doubts(paths: PathMap, messages: Sequence[Message], left_out: int) -> Iterator[str]:
    if changed := sorted({shown_path(paths.files[path]) for path in paths.changed}):
        gone = f"; events at lines that are gone were left out ({left_out})" * bool(left_out)
        yield f"the code has changed since the log was written: {', '.join(changed)}{gone}"
    for path, file in paths.unlike.items():
        yield f"{path} was not taken for {file}, which lacks the code that the log shows"
    for path, files in paths.ambiguous.items():
        yield f"{path} was not taken for a file of this project: it could be {' or '.join(files)}"
    for reason in [message.reason for message in messages if not message.stack][:1]:
        yield f"the log names no line for a graph break: {reason}"
    if any(message.stack for message in messages) and not paths.files:
        yield "no path in the log is a file of this project; run this in the project that wrote it"


def read_logs(names: Sequence[str], own_files: Collection[Path]) -> Recording:
    folded = _Folded()
    silent = [name for name in names if not _scan(name, folded)]
    if len(silent) == len(names):
        raise UsageError(
            f"no lines of Dynamo's in {', '.join(f'`{name}`' for name in names)}; make a log, in "
            f"UTF-8, with `{_HOW_TO_LOG}` (a run that neither breaks nor recompiles logs none)"
        )
    messages = folded.messages()
    known = {place.path for message in messages for place in message.stack}
    known |= {p.path for m in messages for p in m.guarded if os.path.isabs(p.path)}  # noqa: PTH117
    messages = [_with_whole_paths(message, known) for message in messages]
    paths = PathMap(own_files, (place for m in messages for place in (*m.stack, *m.guarded)))
    events = [event for message in messages if (event := _event(message, paths))]
    doubts = list(_doubts(paths, messages, len(messages) - len(events)))
    if silent:
        doubts.append(f"no lines of Dynamo's in {len(silent)} of the logs, such as {silent[0]}")
    if folded.is_full:
        doubts.append(f"only the first {_MOST_MESSAGES:,} different events were read")
    own = {os.path.realpath(file) for file in paths.files.values()}
    # Launchers and libraries print tracebacks of their own.
    events = [e for e in events if e.kind != "crash" or any(path in own for path, _ in e.stack)]
    has_failed = any(event.kind == "crash" for event in events)
    events += [Event("doubt", reason=text) for text in doubts]
    return Recording((), int(has_failed), events, was_interrupted=False, logs=tuple(names))
