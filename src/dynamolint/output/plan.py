"""A plan as text, meant to fit one screen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dynamolint.engine.plan.model import VERDICTS, Plan, Remedy, SitePlan
from dynamolint.engine.report import Finding, is_in_library
from dynamolint.output.summary import (
    NO_SITE_REACHES,
    other_notices,
    release_ranges,
    unchecked_line,
    where,
)
from dynamolint.output.terminal import Painter, counted

_STEPS_OF_A_KIND, _PLACES, _UNCHECKED = 5, 3, 3
_STYLES = {"whole": "good", "unknown": "note", "crashes": "error", "wrong-result": "error"}
_INDENT = " " * 13
_ALL_OF_THEM = "which `--format html` and `--format json` list"


def render(plan: Plan, paint: Painter) -> Iterator[str]:
    alike: dict[object, list[SitePlan]] = {}
    for site in plan.worst_first():
        alike.setdefault(_content(site), []).append(site)
    for sites in alike.values():
        body = list(_body(sites[0], paint))
        yield from (_heading(site, paint) for site in sites)
        yield from [*body, ""] if body else ()
    if plan.other_steps:
        yield paint("Code that no known compile site reaches", "bold")
        yield from [*_steps(plan.other_steps, paint), ""]
    yield from _summary(plan, paint)


def _content(site: SitePlan) -> object:
    """Scripts that compile one model share a plan, which is printed once."""
    steps = tuple((step.title, *map(_place, step.cures)) for step in site.steps)
    return site.verdict, steps, site.declined, site.unchecked, site.hidden


def _verdict(verdict: str, paint: Painter) -> str:
    return paint(verdict, _STYLES.get(verdict, "warning"))


def _heading(plan: SitePlan, paint: Painter) -> str:
    target = plan.site.target or "(not resolved)"
    target += f" and {len(plan.targets) - 1} more" * (len(plan.targets) > 1)
    heading = f"{paint(where(plan.site), 'bold')} {paint(target)}: {_verdict(plan.verdict, paint)}"
    if plan.verdict_after != plan.verdict:
        heading += f", and after --apply {_verdict(plan.verdict_after, paint)}"
    return heading


def _body(plan: SitePlan, paint: Painter) -> Iterator[str]:
    yield from _steps(plan.steps, paint)
    for title, reason in plan.declined:
        yield paint(f"  not offered: {title}, as {reason}", "dim")
    if plan.hidden:
        yield f"  hidden: {counted(plan.hidden, 'finding')}, suppressed or not asked about"
    for item in plan.unchecked[:_UNCHECKED]:
        yield paint(f"  {unchecked_line(item)}")
    if (more := len(plan.unchecked) - _UNCHECKED) > 0:
        yield f"  not checked: {more} more, {_ALL_OF_THEM}"


def _steps(steps: Sequence[Remedy], paint: Painter) -> Iterator[str]:
    seen: Counter[str] = Counter()
    totals = Counter(step.kind for step in steps)
    for number, step in enumerate(steps, 1):
        seen[step.kind] += 1
        if seen[step.kind] <= _STEPS_OF_A_KIND or totals[step.kind] == _STEPS_OF_A_KIND + 1:
            yield from _step(number, step, paint)
        elif seen[step.kind] == totals[step.kind]:
            more = totals[step.kind] - _STEPS_OF_A_KIND
            yield f"{_INDENT}and {more} more of these, {_ALL_OF_THEM}"


def _step(number: int, step: Remedy, paint: Painter) -> Iterator[str]:
    by_hand = " (by hand)" * (step.kind == "option" and not step.is_automatic)
    yield f"{number:3}. {paint(f'{step.kind:7}', 'bold')} {paint(step.title)}{by_hand}"
    places = list(dict.fromkeys(map(_place, step.cures)))
    listed = _without_repeats(places[:_PLACES])
    listed += f" and {len(places) - _PLACES} more" * (len(places) > _PLACES)
    cause = f": {step.cures[0].message}" if step.kind == "edit" and len(places) == 1 else ""
    yield paint(f"{_INDENT}cures {listed}{cause}", "dim")
    if step.detail:
        yield paint(f"{_INDENT}{'cost: ' * (step.kind == 'option')}{step.detail}", "dim")


def _without_repeats(places: Sequence[str]) -> str:
    """Return `DYN202 at a.py:3, :7` for two places in one file."""
    shown = list(places[:1])
    for before, place in pairwise(places):
        start = before.rpartition(":")[0]
        shown.append(place.removeprefix(start) if place.rpartition(":")[0] == start else place)
    return ", ".join(shown)


def _place(finding: Finding) -> str:
    cause = "".join(f" (in {where(step)})" for step in finding.trace[-1:] if is_in_library(step))
    return f"{finding.code} at {where(finding)}{cause}"


def _summary(plan: Plan, paint: Painter) -> Iterator[str]:
    report = plan.report
    verdicts = Counter(site.verdict for site in plan.sites)
    tally = ", ".join(f"{verdicts[one]} {one}" for one in reversed(VERDICTS) if verdicts[one])
    sites = counted(len(plan.sites), "compile site") + f": {tally}" * bool(tally)
    yield paint(sites, "bold") + paint(
        f" (torch {release_ranges(report.torch)}, {report.torch_origin})"
    )
    steps = [*plan.other_steps, *(step for site in plan.sites for step in site.steps)]
    faults = {(_place(one), one.column) for step in steps for one in step.cures}
    cured = {(_place(one), one.column) for step in steps if step.is_automatic for one in step.cures}
    if cured:
        yield (
            f"`dynamolint plan --apply` cures {len(cured)} of {counted(len(faults), 'finding')}, "
            "and `--diff` shows how"
        )
    places = {where(item) for site in plan.sites for item in site.unchecked}
    for item in (item for item in report.unchecked if where(item) not in places):
        yield paint(unchecked_line(item))
    unread = (one for one in report.findings if one.severity == "error" and one.effect is None)
    yield from (paint(f"not checked: {where(one)}: {one.message}") for one in unread)
    if not plan.sites and report.scope == "compiled":
        yield NO_SITE_REACHES
    yield from map(paint, other_notices(report))
