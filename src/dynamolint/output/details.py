"""The words for a finding that several formats share."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from dynamolint.engine.report import Finding, Step, is_in_library
from dynamolint.output.summary import release_ranges, where

_EFFECT_WORDS = {"graph-break": "graph break", "wrong-result": "wrong result"} | {
    "recompile": "recompiles on each call",
    "no-effect": "nothing is compiled",
}
_FIRST_STEPS, _LAST_STEPS = 3, 3


def statement(finding: Finding) -> str:
    """Return the message, where a library causes it, and how sure it is unless it is certain."""
    cause = "".join(f", at {where(step)}" for step in finding.trace[-1:] if is_in_library(step))
    return (
        finding.message
        + cause
        + (f" ({finding.certainty})" if finding.certainty != "certain" else "")
    )


def as_paragraph(finding: Finding) -> str:
    cell = f"cell {finding.cell}, line {finding.line}: " if finding.cell else ""
    return "\n".join([cell + statement(finding), *details(finding)])


def unique_fingerprints(findings: Iterable[Finding]) -> Iterator[str]:
    """Tell equal code in one file apart by its order, as CI services drop repeated fingerprints."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        key = (finding.path, finding.code, finding.fingerprint)
        seen[key] += 1
        yield hashlib.sha256(ascii((key, seen[key])).encode()).hexdigest()[:32]


def details(finding: Finding) -> Iterator[str]:
    if finding.effect is not None:
        yield f"effect: {describe_effects(finding)}"
    if finding.reported:
        yield f"reported, not measured: {finding.reported}"
    if finding.trace:
        yield _chain(finding)
    yield from (f"note: {note}" for note in finding.notes)
    yield f"help: {finding.help}"
    if fix := finding.fix:
        yield f"fix ({'--fix' if fix.safe else '--fix --unsafe-fixes'}): {fix.title}"
    if finding.effect is not None:
        yield f"confirm: dynamolint confirm {finding.code}"


def effect_words(effect: str | None) -> str:
    return _EFFECT_WORDS.get(effect or "", effect or "")


def describe_effects(finding: Finding) -> str:
    """Name the effects on the target first, the newest before the others."""
    releases = defaultdict(list)
    for release, effect in (*reversed([*finding.effects.items()]), *finding.other_effects.items()):
        releases[effect].append(release)
    return "; ".join(
        f"{effect_words(effect)} on {'torch ' * (not index)}{release_ranges(harmed)}"
        for index, (effect, harmed) in enumerate(releases.items())
    )


def shortened(trace: Sequence[Step]) -> list[Step | None]:
    """Return the steps that people are shown. None stands for those that are cut out."""
    if len(trace) <= _FIRST_STEPS + _LAST_STEPS + 1:
        return list(trace)
    # The project's last step is where the finding stands.
    last_own = max((i for i, step in enumerate(trace) if not is_in_library(step)), default=0)
    kept = {*range(_FIRST_STEPS), last_own, *range(len(trace) - _LAST_STEPS, len(trace))}
    return [step if i in kept else None for i, step in enumerate(trace)]


def _chain(finding: Finding) -> str:
    first, steps = finding.trace[0], shortened(finding.trace)[1:]
    start = "assumed compiled at" if finding.assumed else "compiled at"
    parts = [f"{start} {where(first)}"]
    for is_cut, run in groupby(enumerate(steps, 1), lambda pair: pair[1] is None):
        numbered = list(run)
        parts += [f"({len(numbered)} more)"] * is_cut
        for number, step in numbered:
            if step is not None:
                is_elsewhere = number == len(steps) and step.line != finding.line
                is_here = step.path == finding.path and not is_elsewhere
                parts.append(step.name if is_here else f"{step.name} ({where(step)})")
    return " -> ".join(parts)
