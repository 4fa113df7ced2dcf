"""From sightings to findings: the effect on each release, and the severity that follows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from dynamolint.analysis.domain.observations import SKIPS_FRAME, Hop, Sighting
from dynamolint.engine.catalog import UNREADABLE, all_rules, measured_releases
from dynamolint.engine.libraries import help_from_outside
from dynamolint.engine.measurements import EFFECTS, Harm
from dynamolint.engine.report import SEVERITIES, Edit, Finding, Fix, Step
from dynamolint.engine.survey import Survey
from dynamolint.project.environments.layout import is_in_a_site
from dynamolint.project.probes import probed_rows
from dynamolint.project.project import shown_path
from dynamolint.project.releases import Release, Target, up_to

_UNREADABLE_HELP = "mend the file, or list it under `exclude` in the settings"
_NAME_THE_RELEASE = (
    "this harms only releases older than the target; name yours with --torch-version or the "
    "`torch-version` setting"
)

RAISES_HERE = "it raises here, because of `fullgraph=True`"
_LIMIT_RAISES = "under `fullgraph=True`, it raises at the recompile limit (8 by default)"
_LIMIT_GIVES_UP = "at the recompile limit (8 by default), the function goes back to eager"
_MAY_BE_CAUGHT = "with `suppress_errors`, the function may go back to eager instead of raising"
_LIMIT_IS_REACHED = "this program reaches the recompile limit"
# The witness that shows on which releases the limit raises under `fullgraph=True`.
_AT_THE_LIMIT = ("too-many-variants", "flags")
_ONLY_INDUCTOR = (
    "this effect is that of Inductor, the default backend; with `aot_eager` it is milder"
)

# The highest severity for each certainty, the surest last.
_MOST = {"assumed": "warning", "unlikely": "note", "conditional": "warning", "certain": "error"}
CERTAINTIES = tuple(_MOST)
_CONDITIONS_IN_A_NOTE = 3

_Harms = dict[Release, tuple[Harm, Sighting]]


def grouped(survey: Survey) -> Iterator[list[Sighting]]:
    """Yield the sightings of each rule at each place, which make one finding.

    Each statement of a library that is reached from there makes its own.
    """
    groups = defaultdict(list)
    for sighting in survey.sightings:
        if sighting.unless not in survey.facts:
            groups[sighting.place, sighting.rule, sighting.cause and sighting.cause[:2]].append(
                sighting
            )
    for group in groups.values():
        yield [sighting for sighting in group if not sighting.assumed] or group


def step_of(hop: Hop) -> Step:
    return Step(path=shown_path(hop.path), line=hop.line, name=hop.name)


def calls_of(calls: Iterable[tuple[Hop | None, Hop]]) -> tuple[tuple[Step | None, Step], ...]:
    """Return each pair of a caller and a callee once, as steps."""
    return tuple((a and step_of(a), step_of(b)) for a, b in dict.fromkeys(calls))


@cache
def _harm(
    rule: str, witness: str, release: Release, fullgraph: bool, inductor: bool
) -> Harm | None:
    table = all_rules()[rule].measurements
    return table.harm(witness, release, fullgraph=fullgraph, inductor=inductor)


def _probed_harm(row: str, release: Release, fullgraph: bool) -> Harm | None:
    is_broken = probed_rows()[row].breaks_on(release, fullgraph=fullgraph)
    return Harm("graph-break", raises=fullgraph) if is_broken else None


def _harm_of(sighting: Sighting, release: Release) -> Harm | None:
    """A graph break is a crash on the releases on which the witness of its ban crashes."""
    harm = _harm(sighting.rule, sighting.witness, release, sighting.fullgraph, sighting.inductor)
    if sighting.row:
        harm = _probed_harm(sighting.row, release, sighting.fullgraph)
    if harm and harm.effect == "graph-break" and (ban := sighting.ban):
        banned = _harm(ban.rule, ban.witness, release, False, sighting.inductor)
        if banned and banned.effect == "crash":
            return harm._replace(effect="crash", raises=False, is_banned=True)
    if harm and harm.effect == "recompile" and sighting.no_recompiling:
        return harm._replace(effect="crash")
    if harm and harm.effect == "recompile" and sighting.exceeds_limit and sighting.fullgraph:
        at_limit = _harm(*_AT_THE_LIMIT, release, True, False)
        return harm._replace(
            raises=bool(at_limit and (at_limit.raises or at_limit.effect == "crash"))
        )
    return harm


def _severity(harm: Harm, sighting: Sighting) -> str:
    if harm.raises or harm.effect in ("crash", "wrong-result"):
        # What was only reported, of code that its user cannot change, must not fail a check.
        reported = "note" if sighting.cause else "warning"
        severity = "warning" if _may_be_caught(harm, sighting) else "error"
        return _capped(reported if harm.source else severity, sighting)
    return _capped("note" if sighting.is_accepted else "warning", sighting)


def gravity(finding: Finding) -> tuple[int, int]:
    """Order findings by their severity, and then by their effect."""
    effect = EFFECTS.index(finding.effect) if finding.effect else -1
    return SEVERITIES.index(finding.severity), effect


def _may_be_caught(harm: Harm, sighting: Sighting) -> bool:
    is_strict = sighting.fullgraph or sighting.no_recompiling
    return harm.effect == "crash" and sighting.is_suppressed and not is_strict


def _capped(severity: str, sighting: Sighting) -> str:
    is_remote = sighting.certainty == "conditional" and sighting.has_foreign_condition
    return min(severity, "note" if is_remote else _MOST[sighting.certainty], key=SEVERITIES.index)


def _only_if(conditions: Sequence[str]) -> list[str]:
    shown = conditions[-_CONDITIONS_IN_A_NOTE:]
    more = f", among {len(conditions)} conditions" if len(conditions) > len(shown) else ""
    return [f"only if {' and '.join(shown)}{more}"] if shown else []


def _worst_harms(group: Sequence[Sighting], releases: Iterable[Release]) -> _Harms:
    def weight(pair: tuple[Harm, Sighting]) -> tuple[int, ...]:
        harm, sighting = pair
        severity = SEVERITIES.index(_severity(harm, sighting))
        sureness = list(_MOST).index(sighting.certainty)
        lengths = map(len, (sighting.conditions, sighting.notes, sighting.trace))
        return severity, harm.raises, EFFECTS.index(harm.effect), sureness, *(-n for n in lengths)

    worst = {}
    for release in releases:
        if seen := list(_harms_on(release, group)):
            worst[release] = max(seen, key=weight) if len(seen) > 1 else seen[0]
    return worst


def _harms_on(release: Release, group: Sequence[Sighting]) -> Iterator[tuple[Harm, Sighting]]:
    harms = ((_harm_of(s, release), s) for s in group)
    return ((h, s) for h, s in harms if h and (s.has_guards or h.effect != "recompile"))


def is_harmless(group: Sequence[Sighting]) -> bool:
    harms = (harm for release in measured_releases() for harm in _harms_on(release, group))
    return bool(group[0].witness) and not any(harms)


def graded(group: Sequence[Sighting], target: Target, scope: str) -> Finding | None:
    """Return the finding, or None if it harms only releases outside the target."""
    first = group[0]
    if not first.witness:
        if first.rule == UNREADABLE:
            return _finding(first, severity="error", help=first.help or _UNREADABLE_HELP)
        return _finding(first, severity="note", help=first.help)
    harms = _worst_harms(group, sorted({*up_to(measured_releases()[-1]), *target.releases}))
    shown = [release for release in harms if release in target.releases]
    is_old = not shown
    if is_old and not target.is_default:
        return None
    shown = shown or list(harms)
    harm, sighting = harms[shown[-1]]
    severity = _severity(harm, sighting)
    if is_old:
        severity = _capped("warning" if sighting.warns_on_old_releases else "note", sighting)
    is_plain_break = harm.effect == "graph-break" and not harm.raises
    notes = _only_if(sighting.conditions)
    notes += [note for note in sighting.notes if is_plain_break or not note.startswith(SKIPS_FRAME)]
    notes += [_LIMIT_IS_REACHED] * (sighting.exceeds_limit and harm.effect == "recompile")
    notes += [RAISES_HERE] * harm.raises
    if harm.is_banned and sighting.ban:
        notes.append(f"a graph break raises here, because {sighting.ban.reason}")
    notes += [_MAY_BE_CAUGHT] * _may_be_caught(harm, sighting)
    if harm.effect == "crash" and sighting.no_recompiling:
        notes.append(f"recompiling raises here, because of `{sighting.no_recompiling}`")
    notes += [_ONLY_INDUCTOR] * harm.is_inductors
    if harm.effect == "recompile" and not harm.raises:
        notes.append(_LIMIT_RAISES if sighting.fullgraph else _LIMIT_GIVES_UP)
    sources = [harms[release][0].source for release in shown]
    return _finding(
        sighting,
        severity="note" if sighting.assumed and scope == "compiled" else severity,
        help=help_from_outside(sighting, harm.effect) if sighting.cause else sighting.help,
        effect=harm.effect,
        effects={str(release): harms[release][0].effect for release in shown},
        other_effects={str(r): found.effect for r, (found, _) in harms.items() if r not in shown},
        reported=next(filter(None, sources), None),
        notes=(*notes, *[_NAME_THE_RELEASE] * is_old),
        assumed=sighting.assumed,
        certainty=sighting.certainty,
        conditions=sighting.conditions,
        fix=_fix(group, target),
        trace=tuple(map(step_of, sighting.trace)),
        _witnesses=frozenset(harms[release][1].witness for release in shown),
    )


def _fix(group: Sequence[Sighting], target: Target) -> Fix | None:
    """Offer a rewrite only if it suits every way to this code, and every target release."""
    rewrite = group[0].rewrite
    if rewrite is None or any(sighting.rewrite != rewrite for sighting in group):
        return None
    if Release.parse(rewrite.since) > target.releases[0] or is_in_a_site(group[0].place.path):
        return None
    edits = (
        Edit(line=line, column=column, end_line=end_line, end_column=end_column, text=text)
        for (_, line, column, end_line, end_column), text in sorted(rewrite.edits)
    )
    return Fix(title=rewrite.title, safe=rewrite.is_safe, edits=tuple(edits))


def _finding(sighting: Sighting, **details: Any) -> Finding:
    path, line, column, end_line, end_column = sighting.place
    return Finding(
        code=all_rules()[sighting.rule].code,
        rule=sighting.rule,
        path=shown_path(path),
        line=line,
        column=column,
        end_line=end_line,
        end_column=end_column,
        message=sighting.message,
        **details,
    )
