"""Trying options and fixes on drafts of a project, and keeping those that bear out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.engine.fixing import MAX_PASSES
from dynamolint.engine.plan.drafts import Draft, Fault
from dynamolint.engine.plan.model import Remedy
from dynamolint.engine.plan.options import OPTIONS, Option
from dynamolint.engine.plan.site_edits import SiteText, is_editable
from dynamolint.engine.plan.standings import Line, Standing
from dynamolint.engine.report import Edit, Finding, Fix
from dynamolint.engine.trials import Offer, without_overlaps
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.parsing import parse
from dynamolint.project.project import absolute
from dynamolint.project.releases import Release, describe_releases
from dynamolint.project.root import is_test

Offers = Mapping[Line, Offer]


def offer_of(site: SiteText, title: str, edits: Iterable[Edit]) -> Offer:
    return Offer(site.path, Fix(title=title, safe=False, edits=tuple(edits)))


def remedy_of(option: Option, cured: tuple[Finding, ...], reservation: str = "") -> Remedy:
    reach = "" if option.argument else "it holds for the whole process"
    detail = "; ".join(filter(None, (option.cost, reach, reservation)))
    return Remedy(kind="option", title=option.title, cures=cured, detail=detail)


@dataclass
class Search:
    """The draft so far, and the steps that have led to it."""

    draft: Draft
    is_wanted: Callable[[Finding], bool]
    writable: Collection[Path]
    steps: dict[Line, list[Remedy]] = field(default_factory=lambda: defaultdict(list))
    declined: dict[Line, dict[str, tuple[str, list[Fault]]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """By site and title, why an option is not offered, and the faults that it was tried for."""
    changes: int = 0
    left: Mapping[Line, Mapping[Fault, Finding]] = field(init=False)
    """By site, the faults that are still there and that were asked about."""

    def __post_init__(self) -> None:
        self._parsed = cache(lambda text: Syntax(*parse(text)))
        self._go_on_with(self.draft)

    def _go_on_with(self, draft: Draft, changes: int = 0) -> None:
        left: dict[Line, dict[Fault, Finding]] = {}
        for fault, finding in draft.faults.items():
            if self.is_wanted(finding):
                left.setdefault(fault.site, {})[fault] = finding
        self.draft, self.left, self.changes = draft, left, self.changes + changes
        self.text_of = cache(self._text_of)

    def syntax_of(self, path: Path) -> Syntax | None:
        with self.draft.opened():
            try:
                return self._parsed(self.draft.projects[0].text(path))
            except UnreadableSourceError:
                return None

    def _text_of(self, site: Line) -> SiteText | None:
        standing = self.draft.standing(site)
        visit = standing.visits[0] if standing and standing.visits else None
        syntax = self.syntax_of(Path(site.path)) if visit and is_editable(visit) else None
        return SiteText(syntax, visit) if syntax and visit else None

    def take_automatic_steps(self) -> None:
        """A fix may remove what stood in an option's way, so the options get a second turn."""
        for option in (option for option in OPTIONS if not option.is_last_resort):
            self._take_option(option)
        before = self.draft
        self._take_fixes()
        for option in OPTIONS:
            if option.is_last_resort or self.draft is not before:
                self._take_option(option)

    def candidates(self, option: Option) -> list[Line]:
        """Return the sites with a fault that an option is for, and was seen to cure."""
        releases, sites = self.draft.analysis.report.torch, []
        for site, faults in self.left.items():
            meant = [fault for fault, finding in faults.items() if option.forms_of(finding)]
            failing = option.fails_on([faults[fault] for fault in meant], releases)
            if failing and not option.is_last_resort:
                named = describe_releases(sorted(map(Release.parse, failing)))
                self.declined[site][option.title] = (
                    f"it is not known to work on torch {named}",
                    meant,
                )
            sites += [site] * (bool(meant) and not failing)
        return sites

    def _take_option(self, option: Option) -> None:
        tried: set[Line] = set()
        while offers := self._next_offers(option, tried):
            tried.update(offers)
            accepted, after = self.harmless(offers)
            if after is not None:
                for site, cured in self.cured_by(after).items():
                    self.record(site, replace(remedy_of(option, cured), is_automatic=True))
                self._go_on_with(after, len(accepted))

    def _next_offers(self, option: Option, tried: set[Line]) -> Offers:
        """Offer a flag once in each function, since it may cure the later sites there too."""
        offers: dict[object, tuple[Line, Offer]] = {}
        for site in sorted(set(self.candidates(option)) - tried):
            if (offer := self.offer_at(site, option)) and (text := self.text_of(site)):
                home = site if option.argument else (site.path, id(text.function))
                offers.setdefault(home, (site, offer))
        return dict(offers.values())

    def offer_at(self, site: Line, option: Option) -> Offer | None:
        """Return None where a person has to write the option."""
        is_free = Path(site.path) in self.writable and not self.reservation(site, option)
        text = self.text_of(site) if is_free else None
        edits = text.edits_for(option) if text else []
        return offer_of(text, option.title, edits) if text and edits else None

    def reservation(self, site: Line, option: Option) -> str:
        """Return why an option that could be written at a site is left to a person, if it is."""
        standing = self.draft.standing(site) or Standing()
        if any(name in option.flags for visit in standing.visits for name, _ in visit.settings):
            return "the program sets it otherwise"
        if option.captures and standing.unchecked:
            return "it may crash in the parts that were not checked"
        is_in_test = standing.visits and is_test(Path(site.path), self.draft.projects[0].root)
        return "it would outlast this test" if is_in_test and not option.argument else ""

    def harmless(self, offers: Offers) -> tuple[Offers, Draft | None]:
        """Return the offers that each cure a fault and together bring none, with their draft."""
        after = self._with(offers) if offers else None
        brought = self.objections(after) if after else {}
        if after and not brought:
            useful = {site: offers[site] for site in offers.keys() & self.cured_by(after).keys()}
            is_done = len(useful) == len(offers)
            return (offers, after) if is_done else self.harmless(useful)
        blamed = brought.keys() & offers.keys()
        if len(offers) <= 1 or blamed:
            for site in blamed or offers:
                self.decline(site, offers[site].fix.title, after)
            rest = {site: offers[site] for site in offers if blamed and site not in blamed}
            return self.harmless(rest) if rest else ({}, None)
        # The harm is at a site that has no offer, so each offer is judged beside those before it.
        kept: tuple[Offers, Draft | None] = {}, None
        for site in offers:
            more = {**kept[0], site: offers[site]}
            after = self._with(more)
            if after and not self.objections(after) and site in self.cured_by(after):
                kept = more, after
            else:
                self.decline(site, offers[site].fix.title, after)
        return kept

    def _with(self, offers: Offers) -> Draft | None:
        """What an option brings is no objection if a fix takes it away again."""
        after = self.draft.then(offers.values())
        brought = [after.faults[fault] for fault in self.brought_by(after)] if after else []
        fixes = self._fixes_for(after, brought) if after else []
        accepted = after.borne_out(fixes) if after and fixes else []
        return after.then(accepted) if after and accepted else after

    def decline(self, site: Line, title: str, after: Draft | None) -> None:
        objections = self.objections(after) if after else {}
        cured = [one for one in self.left.get(site, ()) if after and one not in after.faults]
        if objections:
            reason = objections.get(site) or next(iter(objections.values()))
            self.declined[site][title] = reason, cured

    def objections(self, after: Draft) -> dict[Line, str]:
        """Return the sites that a draft has made worse, each with one of the reasons."""
        found = {}
        for site in self.draft.sites:
            old, new = self.draft.standing(site), after.standing(site)
            known = {item.reason for item in old.unchecked} if old else set()
            for item in new.unchecked if new else ():
                if item.reason not in known:
                    found[site] = f"it is a risk in {item.path}: {item.reason}"
        for fault in reversed(self.brought_by(after)):
            one = fault.finding
            found[fault.site] = f"it would bring {one.code} at {one.path}:{one.line}: {one.message}"
        return found

    def brought_by(self, after: Draft) -> list[Fault]:
        return [fault for fault in after.faults if fault not in self.draft.faults]

    def cured_by(self, after: Draft) -> dict[Line, tuple[Finding, ...]]:
        cured = {
            site: tuple(fault.finding for fault in faults if fault not in after.faults)
            for site, faults in self.left.items()
        }
        return {site: findings for site, findings in cured.items() if findings}

    def record(self, site: Line, step: Remedy) -> None:
        """Add a step to a site's, or its cures to an earlier step that says the same."""
        steps = self.steps[site]
        same = next((i for i, one in enumerate(steps) if one.title == step.title), None)
        if same is None:
            steps.append(step)
        else:
            steps[same] = replace(steps[same], cures=steps[same].cures + step.cures)

    def _fixes_for(self, draft: Draft, findings: Iterable[Finding]) -> list[Offer]:
        """A fix must suit every site that reaches its code, as only the whole report's does."""
        wanted = [(one.path, one.fix) for one in findings if absolute(one.path) in self.writable]
        offered = {(one.path, one.fix) for one in draft.analysis.report.findings}
        both = (pair for pair in wanted if pair in offered)
        return without_overlaps(Offer(absolute(path), fix) for path, fix in both if fix)

    def _take_fixes(self) -> None:
        for _ in range(MAX_PASSES):
            findings = (one for faults in self.left.values() for one in faults.values())
            fixes = self._fixes_for(self.draft, findings)
            accepted = self.draft.borne_out(fixes) if fixes else []
            after = self.draft.then(accepted) if accepted else None
            if after is None:
                return
            for site, faults in self.left.items():
                self._record_fixes(site, faults, set(accepted), after)
            self._go_on_with(after, len(accepted))

    def _record_fixes(
        self, site: Line, faults: Mapping[Fault, Finding], accepted: set[Offer], after: Draft
    ) -> None:
        """A fault that goes with no fix of its own is put down to the nearest fix."""
        fixed = [one for one in faults.values() if (absolute(one.path), one.fix) in accepted]
        for fault, finding in faults.items():
            if fault not in after.faults:
                near = min(fixed, key=lambda one: _distance(one, finding), default=None)
                title = near.fix.title if near and near.fix else next(iter(accepted)).fix.title
                step = Remedy(kind="fix", title=title, cures=(fault.finding,), is_automatic=True)
                self.record(site, step)


def _distance(one: Finding, other: Finding) -> tuple[bool, bool, int]:
    return one is not other, one.path != other.path, abs(one.line - other.line)
