"""The closing lines of a report for people: what was found, and what was not checked."""

from collections import Counter
from collections.abc import Iterable, Iterator

from dynamolint.engine.report import SEVERITIES, CompileSite, Finding, Report, Step
from dynamolint.output.terminal import Painter, counted
from dynamolint.project.releases import Release, describe_releases

_MAX_SITES_NAMED = 5


def where(place: Finding | Step | CompileSite) -> str:
    return f"{place.path}:{f'cell {place.cell}:' if place.cell else ''}{place.line}"


def release_ranges(releases: Iterable[str]) -> str:
    return describe_releases(sorted(map(Release.parse, releases)))


def summary(report: Report, paint: Painter) -> Iterator[str]:
    counts = Counter(finding.severity for finding in report.findings)
    found = ", ".join(counted(counts[s], s) for s in reversed(SEVERITIES) if counts[s])
    sites = {(entry.path, entry.cell, entry.line) for entry in report.entries}
    yield paint(f"{found or 'No findings'} in {counted(report.files, 'file')}", "bold") + paint(
        f" (torch {release_ranges(report.torch)}, {report.torch_origin}; scope {report.scope}; "
        f"{counted(len(sites), 'compile site')})"
    )
    hidden = {
        "only on other releases": report.hidden.other_releases,
        "suppressed": report.hidden.suppressed,
        "in the baseline": report.hidden.baseline,
    }
    if any(hidden.values()):
        yield "hidden: " + ", ".join(f"{count} {why}" for why, count in hidden.items() if count)
    unresolved = list(dict.fromkeys(where(e) for e in report.entries if not e.target))
    if unresolved:
        more = len(unresolved) - _MAX_SITES_NAMED
        named = ", ".join(unresolved[:_MAX_SITES_NAMED]) + (f" and {more} more" if more > 0 else "")
        yield paint(f"not resolved: what is compiled at {named}; name it under `entry-points`")
    if not sites and report.scope == "compiled":
        yield "no compile site reaches these files, so nothing was checked; try --scope modules"
    yield from map(paint, report.notices)
