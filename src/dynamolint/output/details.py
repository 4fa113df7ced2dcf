"""The words for a finding that several formats share."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from dynamolint.engine.report import Finding
from dynamolint.output.summary import release_ranges, where

_EFFECT_WORDS = {"graph-break": "graph break", "wrong-result": "wrong result"} | {
    "recompile": "recompiles on each call",
    "no-effect": "nothing is compiled",
}


def statement(finding: Finding) -> str:
    """Return the message, and how sure it is unless it is certain."""
    return finding.message + (f" ({finding.certainty})" if finding.certainty != "certain" else "")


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


def describe_effects(finding: Finding) -> str:
    """Name the effects on the target first, the newest before the others."""
    releases = defaultdict(list)
    for release, effect in (*reversed([*finding.effects.items()]), *finding.other_effects.items()):
        releases[effect].append(release)
    return "; ".join(
        f"{_EFFECT_WORDS.get(effect, effect)} on {'torch ' * (not index)}{release_ranges(harmed)}"
        for index, (effect, harmed) in enumerate(releases.items())
    )


def _chain(finding: Finding) -> str:
    first, *steps = finding.trace
    start = "assumed compiled at" if finding.assumed else "compiled at"
    parts = [f"{start} {where(first)}"]
    for step in steps:
        is_here = step.path == finding.path and (step is not steps[-1] or step.line == finding.line)
        parts.append(step.name if is_here else f"{step.name} ({where(step)})")
    return " -> ".join(parts)
