"""The edits that are left for a person, the most harmful first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum

from dynamolint.analysis.domain.observations import SKIPS_FRAME, Hop
from dynamolint.engine.plan.model import Remedy
from dynamolint.engine.plan.standings import Standing
from dynamolint.engine.plan.verdicts import verdict_of
from dynamolint.engine.report import Finding, Step, is_in_library

# No rewrite makes these traceable. What they do has to happen outside a graph.
_UNCOMPILABLE = frozenset(
    {"opaque-call", "recurrent-layer", "scripted-module", "sparse-input", "tensor-storage"}
    | {"opaque-tensor-subclass", "unsupported-numpy-call", "untraceable-torch-call"}
)
_FLAG = re.compile(r"torch\._dynamo\.config\.\w+")
_OR = re.compile(r"[,;] or ")
_SMALL_PART = 4
"""A function to exclude leads to at most one in so many of a site's functions."""


class _Harm(IntEnum):
    FAILS = 0
    SENDS_TO_EAGER = 1
    IN_EVERY_BLOCK = 2
    OTHER = 3


_WORDS = {
    "crashes": "it crashes",
    "wrong-result": "the result is wrong",
    "no-effect": "nothing is compiled",
    "recompiles": "it recompiles",
}


def edits_for(findings: Sequence[Finding], standing: Standing, declined: str = "") -> list[Remedy]:
    """Return one step for the findings of each rule that have the same help.

    `declined` has the titles of the options that are not offered, which no help may then advise.
    """
    blocks = {cls for visit in standing.visits for _, cls in visit.blocks}
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda one: _harm_of(one, blocks)[0]):
        groups[finding.code, _without(declined, finding.help)].append(finding)
    excludable = dict(_excludable(findings, standing))
    steps = []
    for (_, help), group in groups.items():
        harm, why = _harm_of(group[0], blocks)
        names = [*dict.fromkeys(excludable.get(id(finding)) for finding in group)]
        way_out = f"or exclude `{names[0]}` with `@torch.compiler.disable`"
        detail = "; ".join(filter(None, (why, way_out * (len(names) == 1 and bool(names[0])))))
        step = Remedy(kind="edit", title=help, cures=tuple(group), detail=detail)
        steps.append(((harm, group[0].certainty != "certain", -len(group)), step))
    return [step for _, step in sorted(steps, key=lambda pair: pair[0])]


def _without(declined: str, help: str) -> str:
    def is_declined(advice: str) -> bool:
        return any(flag in declined for flag in _FLAG.findall(advice))

    return ", or ".join(one for one in _OR.split(help) if not is_declined(one)) or help


def _harm_of(finding: Finding, blocks: set[str]) -> tuple[_Harm, str]:
    verdict = verdict_of(finding)
    if verdict in ("crashes", "wrong-result"):
        return _Harm.FAILS, _WORDS[verdict]
    if verdict != "breaks":  # a function that keeps recompiling ends in eager too
        return _Harm.SENDS_TO_EAGER, _WORDS[verdict]
    if note := next((note for note in finding.notes if note.startswith(SKIPS_FRAME)), None):
        return _Harm.SENDS_TO_EAGER, note
    owners = (step.name.rpartition(".")[0] for step in finding.trace[1:])
    if block := next((owner for owner in owners if owner in blocks), None):
        return _Harm.IN_EVERY_BLOCK, f"it breaks in every `{block}`"
    return _Harm.OTHER, ""


def _excludable(findings: Sequence[Finding], standing: Standing) -> Iterator[tuple[int, str]]:
    """Yield, by each finding's `id`, the smallest function whose exclusion is a gain.

    Excluding leaves one break, so it pays only for a worse fault, for several, or where no rewrite
    is to be had.
    """
    if any(visit.fullgraph for visit in standing.visits):
        return
    calls = [call for visit in standing.visits for call in visit.calls]
    inner = {callee.name for caller, callee in calls if caller}
    inner -= {callee.name for caller, callee in calls if not caller}
    holders = [(finding, _holder(finding.trace)) for finding in findings]
    inner = {name for name in inner & {name for _, name in holders} if _is_small(name, calls)}
    counts = Counter(holder for _, holder in holders)
    for finding, holder in holders:
        is_banned = any(note.startswith("a graph break raises") for note in finding.notes)
        pays = (
            verdict_of(finding) != "breaks" or finding.rule in _UNCOMPILABLE or counts[holder] > 1
        )
        if holder in inner and pays and not is_banned and "lambda" not in holder:
            yield id(finding), holder


def _is_small(function: str, calls: Sequence[tuple[Hop | None, Hop]]) -> bool:
    """Whether excluding it leaves most of the model compiled."""
    callees = defaultdict(set)
    for caller, callee in calls:
        callees[caller and caller.name].add(callee.name)
    below = [function]
    for name in below:
        below += callees[name].difference(below)
    return len(below) <= max(1, len({callee.name for _, callee in calls}) // _SMALL_PART)


def _holder(trace: Sequence[Step]) -> str:
    return next((step.name for step in reversed(trace[1:]) if not is_in_library(step)), "")
