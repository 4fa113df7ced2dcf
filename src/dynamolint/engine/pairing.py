"""Which finding of an earlier revision a present one is, wherever its code has moved."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dynamolint.engine.grading import CERTAINTIES, gravity
from dynamolint.engine.report import Finding, is_in_library
from dynamolint.engine.statements import Statement

Home = tuple[Path, str, str]
"""A file, and the owner and text of a statement in it."""


class Located(NamedTuple):
    finding: Finding
    file: Path
    """Where it is, or would be, in the working tree."""
    statement: Statement

    @property
    def home(self) -> Home:
        return self.file, self.statement.owner, self.statement.text


def weight(finding: Finding) -> tuple[int, ...]:
    """A fault that was only assumed to be compiled is worse once it is."""
    return *gravity(finding), CERTAINTIES.index(finding.certainty)


def _cause(one: Located) -> object:
    """A fault outside the project is the same, however the line that leads to it is written."""
    finding = one.finding
    if not finding.trace or (last := finding.trace[-1]).path == finding.path:
        return finding.fingerprint
    return (last.path, last.line) if is_in_library(last) else (last.name, finding.message)


# What two findings of a rule must share to be one, from the surest on.
_LIKENESSES: tuple[Callable[[Located], object], ...] = (
    lambda one: (one.finding.fingerprint, one.file, one.statement),
    lambda one: (one.finding.fingerprint, one.home),
    lambda one: (one.finding.fingerprint, one.file, one.statement.owner),
    lambda one: (one.finding.fingerprint, one.statement.owner, one.statement.text),
    lambda one: (one.finding.fingerprint, one.statement.text, one.statement.previous),
    lambda one: (one.finding.fingerprint, one.statement.text),
    lambda one: (one.finding.fingerprint, one.statement.owner or one.file),
    lambda one: (one.finding.fingerprint, one.file),
    lambda one: (_cause(one), one.file),
)


class Pairing:
    """Each earlier finding stands for one present finding at most, so a second copy is new."""

    def __init__(self, earlier: Sequence[Located], lost: Container[Home]) -> None:
        """`lost` has the statements that are no longer where they were: only those can move."""
        self._spare = dict(enumerate(sorted(earlier, key=lambda one: weight(one.finding))))
        self._lost = lost

    def pairs(self, present: dict[int, Located]) -> Iterator[tuple[int, Finding]]:
        """Yield the key of each present finding that has an earlier one, with that."""
        pending = dict(sorted(present.items(), key=lambda i: weight(i[1].finding), reverse=True))
        for likeness in _LIKENESSES:
            alike: dict[object, list[int]] = defaultdict(list)
            for number, old in self._spare.items():
                alike[old.finding.code, likeness(old)].append(number)
            for may_be_worse in (False, True):
                for key, one in list(pending.items()):
                    numbers = alike[one.finding.code, likeness(one)]
                    if (old_finding := self._take(numbers, one, may_be_worse)) is not None:
                        del pending[key]
                        yield key, old_finding

    def _take(self, numbers: list[int], one: Located, may_be_worse: bool) -> Finding | None:
        for number in numbers:
            old = self._spare[number]
            is_in_reach = old.home == one.home or old.home in self._lost
            if is_in_reach and (may_be_worse or weight(old.finding) >= weight(one.finding)):
                numbers.remove(number)
                return self._spare.pop(number).finding
        return None
