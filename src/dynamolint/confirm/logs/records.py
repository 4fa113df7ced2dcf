"""Putting the lines of each record together again, from among those of other processes."""

import re
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from dynamolint.confirm.logs import messages
from dynamolint.confirm.logs.lines import plain
from dynamolint.confirm.logs.messages import EXCEPTION, FRAME, TRACEBACK, USER_CODE, Message

# Torch starts every line of a record with the same level, time, process, source and compile id.
_STAMP = re.compile(
    r"([VIWEC])\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ [^\]]{1,400}\.py:\d+\]"
    r"(?: \[[!\d/]*?(\d{1,9})(?:_\d+)?\])?(?: \[__\w+\])?"
)
_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?|\d{10,}|\d+\.\d+s\b")
_ARTIFACTS = ("__graph_breaks", "__recompiles")
# Nothing marks the end of a record, so each waits until this many later lines are held.
_HELD_LINES = 50_000
_KEPT_OF_A_LINE = 500
_LONGEST_RECORD = 5_000
_PATIENCE = 200  # lines of other output, after which a traceback is taken to be over


@dataclass
class _Record:
    sender: str
    lines: list[str]
    compilation: int = 0
    is_warning: bool = False
    has_raised: bool = False


class _LoggerRecords:
    """What torch's logger wrote."""

    def __init__(self, emit: Callable[[Message | None], None]) -> None:
        self._emit = emit
        self._by_stamp: OrderedDict[str, list[_Record]] = OrderedDict()
        self._held = 0

    def add(self, line: str, stamp: re.Match[str]) -> None:
        start = stamp.end() + 1
        text = line[start : start + _KEPT_OF_A_LINE].rstrip()
        records = self._by_stamp.get(stamp[0])
        if text.startswith(messages.FIRST_WORDS) and self._starts_record(text, records):
            sender = _TIME.sub("", line[: stamp.start()][-_KEPT_OF_A_LINE:])
            records = self._by_stamp.setdefault(stamp[0], [])
            for earlier in [record for record in records if record.sender == sender]:
                records.remove(earlier)
                self._finish(earlier)
            records.append(_Record(sender, [text], int(stamp[2] or 1), stamp[1] == "W"))
        elif records:
            record = records[0] if len(records) == 1 else self._continued(records, line, stamp)
            if len(record.lines) >= _LONGEST_RECORD:
                return
            record.lines.append(text)
        else:
            return
        self._held += 1
        if self._held > _HELD_LINES:
            self.flush(_HELD_LINES)

    @staticmethod
    def _starts_record(text: str, records: list[_Record] | None) -> bool:
        """A reason, or a line of the warning about `.item()`, can also begin with `Graph break`."""
        return not records or text.split(" ", 4)[:4] == records[0].lines[0].split(" ", 4)[:4]

    @staticmethod
    def _continued(records: list[_Record], line: str, stamp: re.Match[str]) -> _Record:
        """Containers can share a process id and a millisecond, but not the launcher's prefix."""
        sender = _TIME.sub("", line[: stamp.start()][-_KEPT_OF_A_LINE:])
        # A first line may have had the end of a progress bar in front of it.
        record = min(records, key=lambda record: (record.sender != sender, len(record.lines)))
        record.sender = sender
        return record

    def _finish(self, record: _Record) -> None:
        self._held -= len(record.lines)
        self._emit(messages.read_record(tuple(record.lines), record.compilation, record.is_warning))

    def flush(self, keep: int = 0) -> None:
        while self._held > keep:
            for record in self._by_stamp.popitem(last=False)[1]:
                self._finish(record)


class _Tracebacks:
    """What Python wrote. Its lines belong together if they have one prefix, times aside."""

    def __init__(self, emit: Callable[[Message | None], None]) -> None:
        self._emit = emit
        self._by_sender: dict[str, _Record] = {}
        self._widths: list[int] = []
        self._held = 0
        self.patience = 0

    def add(self, line: str) -> None:
        line = line[: 2 * _KEPT_OF_A_LINE].rstrip()
        self.patience -= 1
        if line.endswith(TRACEBACK):
            self._finish(self._split(line)[0])
            self.patience = _PATIENCE
        elif (frame := FRAME.search(line)) and self.patience > 0:
            self._add_frame(line[: frame.start()], frame[0])
        else:
            self._add_text(*self._split(line))
        if self.patience <= 0 or self._held > _HELD_LINES:
            self.flush()

    def _split(self, line: str) -> tuple[_Record | None, str]:
        """Find the traceback with the longest prefix that this line has too."""
        timeless = _TIME.sub("", line)
        for width in self._widths:
            if record := self._by_sender.get(timeless[:width]):
                # Times are taken out of the prefix only, as the text may quote source.
                times = _TIME.finditer(line)
                for time in times:
                    width += len(time[0]) if time.start() <= width else 0
                return record, line[width:]
        return None, line

    def _add_frame(self, prefix: str, frame: str) -> None:
        # The header cannot give the prefix, as it may follow a progress bar on the same line.
        sender = _TIME.sub("", prefix).removesuffix("  ")
        record = self._by_sender.get(sender) or self._by_sender.get(sender.removesuffix(" "))
        if record is None:
            record = self._by_sender[sender] = _Record(sender, [])
            self._widths = sorted({*self._widths, len(sender)}, reverse=True)
        if not record.has_raised or USER_CODE in record.lines:
            self._keep(record, f"  {frame}")

    def _add_text(self, record: _Record | None, text: str) -> None:
        if record is None or not record.lines:
            return
        is_source = text.startswith("    ") and record.lines[-1].startswith('  File "')
        if is_source or text == USER_CODE:
            self._keep(record, text)
        elif not record.has_raised and EXCEPTION.match(text):
            record.has_raised = True
            self._keep(record, text)

    def _keep(self, record: _Record, text: str) -> None:
        record.lines.append(text)
        self._held += 1
        self.patience = _PATIENCE

    def _finish(self, record: _Record | None) -> None:
        if record is not None:
            del self._by_sender[record.sender]
            self._held -= len(record.lines)
            self._emit(messages.read_traceback(record.lines))

    def flush(self) -> None:
        for record in list(self._by_sender.values()):
            self._finish(record)
        self._widths = []


class Scanner:
    """Turns the text of one log into messages, and holds a bounded part of it meanwhile."""

    def __init__(self, emit: Callable[[Message], None]) -> None:
        self._emit = emit
        self._records = _LoggerRecords(self._emit_record)
        self._tracebacks = _Tracebacks(self._emit_traceback)
        self.has_dynamo_lines = False
        self._mentions_artifact = self._has_understood = False

    @property
    def is_in_other_format(self) -> bool:
        return self._mentions_artifact and not self._has_understood

    def _emit_record(self, message: Message | None) -> None:
        if message is not None:
            self._has_understood = True
            self._emit(message)

    def _emit_traceback(self, message: Message | None) -> None:
        if message is not None:
            paths = (place.path for place in message.stack)
            self.has_dynamo_lines |= message.kind == "error" or any("_dynamo" in p for p in paths)
            self._emit(message)

    def feed(self, block: str) -> None:
        tracebacks, add_to_record = self._tracebacks, self._records.add
        if tracebacks.patience <= 0 and "_dynamo" not in block and TRACEBACK not in block:
            return
        self._mentions_artifact = self._mentions_artifact or any(a in block for a in _ARTIFACTS)
        *lines, unfinished = block.split("\n")
        # Half a line number or half a quote would mislead. Half an exception does no harm.
        if unfinished and not _STAMP.search(unfinished) and EXCEPTION.search(unfinished):
            lines.append(unfinished)
        for line in lines:
            if "_dynamo" not in line and tracebacks.patience <= 0 and TRACEBACK not in line:
                continue
            line = plain(line)
            stamp = _STAMP.search(line)
            if stamp is None:
                if tracebacks.patience > 0 or TRACEBACK in line:
                    tracebacks.add(line)
            elif "_dynamo" in stamp[0]:
                self.has_dynamo_lines = True
                add_to_record(line, stamp)

    def close(self) -> None:
        self._records.flush()
        self._tracebacks.flush()
