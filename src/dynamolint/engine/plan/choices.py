"""The options that a person has to choose, since they trade something or cannot be written."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from dynamolint.engine.plan.drafts import Draft
from dynamolint.engine.plan.model import Remedy
from dynamolint.engine.plan.options import OPTIONS
from dynamolint.engine.plan.search import Offers, Search, offer_of, remedy_of
from dynamolint.engine.plan.standings import Line, Standing
from dynamolint.engine.plan.switches import Switch, switches_of, ways_to_set
from dynamolint.engine.plan.verdicts import verdict_at
from dynamolint.engine.report import Edit, Finding

_SWITCH_TRIALS = 4
"""Settings that are tried at one site. Each trial is an analysis of the project."""

_FULLGRAPH = "pass `fullgraph=True`, which captures numbers and sizes that depend on the data"
_FULLGRAPH_COST = "any break that is added later raises"
_BLOCKS_COST = (
    "the code around the blocks runs in eager, and the keys of `state_dict()` get no `_orig_mod.`"
)
_SWITCH_COST = "it changes what the model does"


def add_choices(search: Search) -> None:
    """Try each on the last draft, which stays as it is."""
    _add_flags(search)
    _add_fullgraph(search)
    _add_switches(search)
    _add_blocks(search)


def _add_flags(search: Search) -> None:
    """These are for where a flag cannot be written, as in a notebook or a library of models."""
    base = search.draft
    for option in (option for option in OPTIONS if option.flags):
        sites = [site for site in search.candidates(option) if not search.offer_at(site, option)]
        after = base.then(flags=tuple(option.flags.items())) if sites else None
        cured = search.cured_by(after) if after else {}
        brought = search.objections(after) if after else {}
        for site in sites:
            offered = {id(one) for step in search.steps[site] for one in step.cures}
            if site in brought:
                search.decline(site, option.title, after)
            elif any(id(finding) not in offered for finding in cured.get(site, ())):
                search.record(
                    site, remedy_of(option, cured[site], search.reservation(site, option))
                )


def _trials(search: Search, offers: Offers) -> Iterator[tuple[Line, tuple[Finding, ...], Draft]]:
    """Yield each site whose own offer cures a fault there, and brings none."""
    after = search.draft.then(offers.values()) if offers else None
    if after is not None:
        cured, harmed = search.cured_by(after), search.objections(after)
        for site in offers:
            if site in cured and site not in harmed and site in after.sites:
                yield site, cured[site], after


def _add_fullgraph(search: Search) -> None:
    """It turns every break that is left into a crash, and so must leave none, not even a note."""
    offers, capturing = {}, [option for option in OPTIONS if option.captures]
    for site, faults in search.left.items():
        is_hopeful = all(any(o.forms_of(one) for o in capturing) for one in faults.values())
        text = search.text_of(site) if is_hopeful else None
        if text and (edits := text.passing("fullgraph", "True")):
            offers[site] = offer_of(text, _FULLGRAPH, edits)
    for site, cured, after in _trials(search, offers):
        standing = after.standing(site) or Standing()
        is_whole = verdict_at(standing, after.analysis.report.torch) == "whole"
        if is_whole and not any(finding.effect for finding in standing.findings):
            step = Remedy(kind="option", title=_FULLGRAPH, cures=cured, detail=_FULLGRAPH_COST)
            search.record(site, step)


def _add_blocks(search: Search) -> None:
    offers = {}
    for site, faults in search.left.items():
        standing, text = search.draft.standing(site), search.text_of(site)
        visits = standing.visits if standing else []
        # All the models that may get here must have the same lists.
        lists = {tuple(dict.fromkeys(path for path, _ in visit.blocks)) for visit in visits}
        classes = {cls for visit in visits for _, cls in visit.blocks}
        is_gain = any(
            classes.isdisjoint(step.name.rpartition(".")[0] for step in finding.trace)
            for finding in faults.values()
        )
        paths = lists.pop() if len(lists) == 1 and is_gain else ()
        if text and paths and (found := text.compiling_blocks(paths)):
            title = f"compile the repeated blocks in place of the whole: `{found[0]}`"
            offers[site] = offer_of(text, title, found[1])
    for site, cured, after in _trials(search, offers):
        standing = after.standing(site) or Standing()
        if any(visit.calls for visit in standing.visits):
            title = offers[site].fix.title
            search.record(
                site, Remedy(kind="option", title=title, cures=cured, detail=_BLOCKS_COST)
            )


def _add_switches(search: Search) -> None:
    pending = {
        site: list(islice(_settings(search, site, list(faults.values())), _SWITCH_TRIALS))
        for site, faults in search.left.items()
    }
    done: set[tuple[Line, str]] = set()
    while any(pending.values()):
        # Two sites of one file could be offered edits that overlap, or spoil each other's trial.
        chosen = {site.path: site for site in reversed(pending) if pending[site]}.values()
        tried = {site: pending[site].pop(0) for site in chosen}
        offers = {
            site: offer_of(text, f"pass `{switch.name}={switch.value}` to `{callee}`", edits)
            for site, (switch, callee, edits) in tried.items()
            if (site, switch.name) not in done and (text := search.text_of(site))
        }
        for site, cured, after in _trials(search, offers):
            switch, standing = tried[site][0], after.standing(site) or Standing()
            # A wrong keyword could end the walk before the test, and so seem to cure all.
            reached = {callee.name for visit in standing.visits for _, callee in visit.calls}
            if switch.holder in reached:
                done.add((site, switch.name))
                title = offers[site].fix.title
                step = Remedy(kind="option", title=title, cures=cured, detail=_SWITCH_COST)
                search.record(site, step)


def _settings(
    search: Search, site: Line, findings: list[Finding]
) -> Iterator[tuple[Switch, str, list[Edit]]]:
    text, seen = search.text_of(site), set()
    for finding in findings:
        for switch in switches_of(finding, search.syntax_of) if text else ():
            if text and switch[:2] not in seen:
                seen.add(switch[:2])
                yield from ((switch, *way) for way in ways_to_set(switch, finding, text))
