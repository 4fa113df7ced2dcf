"""What each of Dynamo's messages says, in the wordings of torch 2.4 and later."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

FRAME = re.compile(r'File "(.+)", line (\d{1,9}), in (\S+)\s*$')
EXCEPTION = re.compile(
    r"(?<![\w.<>])"
    r"(?:(?:[\w<>]+\.)+(_?[A-Z]\w*)|(\w*(?:Error|Exception|Exit|Interrupt|Iteration)))(:\s.*|:?$)"
)
TRACEBACK = "Traceback (most recent call last):"
USER_CODE = "from user code:"
FIRST_WORDS = ("Graph break", "Recompiling function ", "torch._dynamo hit ", "WON'T CONVERT ")

_BREAK = re.compile(r"Graph break (\(user stack suppressed.*\) )?in user code at (.+):(\d{1,9})$")
_RECOMPILE = re.compile(r"Recompiling function (\S+) in (.+):(\d{1,9})$")
_LIMITED = re.compile(r"\s*function: '(\S+)' \((.+):(\d{1,9})\)$")
_GIVEN_UP = re.compile(r"WON'T CONVERT (\S+) (.+) line (\d{1,9})$")
_SKIPPED = re.compile(r"skip tracing the frame (\S+) \((.+) line (\d{1,9})\)")
_GUARD = re.compile(r"\s*(?:-|last reason:) (?:[!\d/]+: )?(\S.*)")
_GUARD_PLACE = re.compile(r"(.+):(\d{1,9}) in (\S+)")
_RESUMED = re.compile(r"torch_dynamo_resume_in_(.+?)(?:_at_\d+)+$")
_SKIP = re.compile(r"skip: |results in a skip|[Ss]kipping the (rest of the )?function")
_PREAMBLES = ("Encountered graph break", "Failed to handle graph break")
_LONGEST_REASON = 160


class Place(NamedTuple):
    """A line as the log names it, on the machine that wrote the log."""

    path: str
    line: int
    function: str = ""
    quote: str = ""
    """The source of that line, if the log has it."""


@dataclass(frozen=True)
class Message:
    kind: str
    """As for an `Event`."""
    stack: tuple[Place, ...]
    reason: str = ""
    count: int = 0
    guarded: frozenset[Place] = field(default_factory=frozenset)
    """The lines that the failed guards name. Torch drops the start of these paths."""
    is_brief: bool = False
    """Another message about the same line says more, if the log has one."""
    hit_limit: bool = False
    skipped: Place | None = None
    """The function that is given up for this. Another message says so, but names no cause."""


def _place(path: str, line: str, function: str = "", quote: str = "") -> Place:
    resumed = _RESUMED.match(function)
    return Place(path, int(line), resumed[1] if resumed else function, quote.strip())


def _frames(lines: Iterable[str]) -> Iterator[Place]:
    for line, following in pairwise([*lines, ""]):
        if frame := FRAME.match(line.lstrip()):
            is_source = following.startswith("    ") and not FRAME.match(following.lstrip())
            yield _place(frame[1], frame[2], frame[3], following if is_source else "")


def _after(lines: Sequence[str], heading: str) -> Sequence[str]:
    return lines[lines.index(heading) + 1 :] if heading in lines else ()


def _headline(text: str) -> str:
    return re.sub(r" at 0x[0-9a-f]+", "", text.strip())[:_LONGEST_REASON]


def _exception(lines: Iterable[str]) -> str:
    found = next(filter(None, map(EXCEPTION.match, lines)), None)
    return _headline((found[1] or found[2]) + found[3]) if found else ""


@lru_cache(maxsize=128)  # the ranks of a job repeat each other
def read_record(lines: tuple[str, ...], compilation: int, is_warning: bool) -> Message | None:
    """Read one call of torch's logger. `compilation` counts from 0, for each frame and process."""
    first = lines[0]
    if found := _BREAK.match(first):
        return _break_with_reason(lines, _place(found[2], found[3]), is_brief=bool(found[1]))
    if first.startswith("Graph break from `Tensor.item()`"):
        stack = tuple(_frames(lines))
        return Message("break", stack, "Tensor.item", is_brief=True) if stack else None
    if first.startswith("Graph break: "):
        return _break_with_traceback(lines)
    if found := _RECOMPILE.match(first):
        return _recompilation(lines, found, compilation + 1, hit_limit=False)
    if found := _LIMITED.match("".join(lines[1:2])):
        return _recompilation(lines, found, compilation, hit_limit=True)
    if found := _GIVEN_UP.match(first):
        return _given_up(lines, _place(found[2], found[3], found[1]), is_warning=is_warning)
    return None


def _given_up(lines: Sequence[str], function: Place, *, is_warning: bool) -> Message | None:
    if is_warning:  # an error under `suppress_errors`
        inside = _frames(takewhile(TRACEBACK.__ne__, _after(lines, USER_CODE)))
        return Message("error", tuple(inside) or (function,), _exception(lines))
    # The backend could not run one operation of the graph.
    stack = tuple(_frames(takewhile(bool, _after(lines, "Original traceback:"))))
    return Message("skip", stack, _exception(lines), skipped=function) if stack else None


def _break_with_reason(lines: Sequence[str], place: Place, *, is_brief: bool) -> Message:
    said = [re.sub(r"^(Graph Break )?Reason: ", "", line) for line in lines[1:4]]
    reason = next((line for line in said if line and not line.startswith(_PREAMBLES)), "")
    stack = tuple(_frames(_after(lines, "User code traceback:")))
    if not any(frame[:2] == place[:2] for frame in stack):
        stack, is_brief = (place,), True
    kind = "skip" if _SKIP.search("".join(said[:1])) else "break"
    return Message(kind, stack, _headline(reason.removeprefix("Unsupported: ")), is_brief=is_brief)


def _break_with_traceback(lines: Sequence[str]) -> Message | None:
    is_skip = bool(_SKIP.search(lines[0]))
    stack = tuple(_frames(takewhile(TRACEBACK.__ne__, lines)))
    if lines[0].endswith("from user code at:") and TRACEBACK not in lines:
        return None  # it is cut off, and the last frame may be a mere caller
    if not stack and (frame := _SKIPPED.search("".join(lines[1:2]))):  # as under a transform
        stack = (_place(frame[2], frame[3], frame[1]),)
    reason = _exception(lines).removeprefix("Unsupported: ") or "the log gives no reason"
    return Message("skip" if is_skip else "break", stack, reason)


def _recompilation(
    lines: Sequence[str], function: re.Match[str], count: int, *, hit_limit: bool
) -> Message:
    guards = [found[1].split("  # ") for found in map(_GUARD.match, lines) if found]
    guarded = set(_frames(line.removeprefix("    - ") for line in lines))
    for _, *comments in guards:
        if len(comments) > 1 and (at := _GUARD_PLACE.match(comments[-1])):
            guarded.add(_place(at[1], at[2], at[3], "  # ".join(comments[:-1])))
    stack = (_place(function[2], function[3], function[1]),)
    reason = _headline(guards[0][0]) if guards else ""
    return Message("frame", stack, reason, count, frozenset(guarded), hit_limit=hit_limit)


def read_traceback(lines: Sequence[str]) -> Message | None:
    """Dynamo's own errors end with the frames that it was tracing, which never really ran."""
    reason = _exception(lines)
    if not reason or reason.startswith(("KeyboardInterrupt", "SystemExit")):
        return None
    is_dynamos = any(line.startswith(("torch._dynamo.", "torch._inductor.")) for line in lines)
    # Under `fullgraph=True` the recompile limit raises, but the fault is the recompiling.
    is_limit = re.search(r"LimitHit|[_ ]limit (reached|exceeded)", reason)
    kind = "error" if USER_CODE in lines or (is_dynamos and not is_limit) else "crash"
    return Message(kind, tuple(_frames(lines)), reason)
