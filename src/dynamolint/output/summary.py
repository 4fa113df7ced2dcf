"""The closing lines of a report for people: what was found, and what was not checked."""

from collections import Counter
from collections.abc import Iterable, Iterator

from dynamolint.engine.report import SEVERITIES, CompileSite, Finding, Report, Step, Unchecked
from dynamolint.output.terminal import Painter, counted
from dynamolint.project.releases import Release, describe_releases

NO_SITE_REACHES = "no compile site reaches these files, so nothing was checked; try --scope modules"
_MAX_UNCHECKED_LISTED = 8


def where(place: Finding | Step | CompileSite | Unchecked) -> str:
    return f"{place.path}:{f'cell {place.cell}:' if place.cell else ''}{place.line}"


def release_ranges(releases: Iterable[str]) -> str:
    return describe_releases(sorted(map(Release.parse, releases)))


def unchecked_line(item: Unchecked) -> str:
    return f"not checked: {where(item)}: {item.reason}; {item.help}"


def unchecked_lines(report: Report) -> list[str]:
    return list(map(unchecked_line, report.unchecked))


def other_notices(report: Report) -> list[str]:
    reasons = {one.reason for one in report.unchecked}
    return [notice for notice in report.notices if notice not in reasons]


def all_notices(report: Report) -> list[str]:
    """Return what goes beside the findings, for a format that has no summary."""
    return [*unchecked_lines(report), *other_notices(report)]


def hidden_counts(report: Report) -> str:
    hidden = {
        "only on other releases": report.hidden.other_releases,
        "suppressed": report.hidden.suppressed,
        "in the baseline": report.hidden.baseline,
        f"already at {report._since}": report.hidden.not_new,
    }
    return ", ".join(f"{count} {why}" for why, count in hidden.items() if count)


def by_severity(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[s], s) for s in reversed(SEVERITIES) if counts[s])


def site_count(report: Report) -> int:
    return len({(entry.path, entry.cell, entry.line) for entry in report.entries})


def extent(report: Report) -> str:
    but = f", with {counted(len(report.unchecked), 'part')} not checked" * bool(report.unchecked)
    return f"in {counted(report.files, 'file')}{but}"


def summary(report: Report, paint: Painter) -> Iterator[str]:
    found = by_severity(report.findings)
    nothing = "Nothing found" if report.unchecked else "No findings"
    if report._since:
        found = f"{found or 'Nothing'} new since {report._since}"
    yield paint(f"{found or nothing} {extent(report)}", "bold") + paint(
        f" (torch {release_ranges(report.torch)}, {report.torch_origin}; scope {report.scope}; "
        f"{counted(site_count(report), 'compile site')})"
    )
    yield from caveats(report, paint)


def caveats(report: Report, paint: Painter) -> Iterator[str]:
    """Yield what was hidden, what was not checked, and the notices."""
    if hidden := hidden_counts(report):
        yield paint(f"hidden: {hidden}")
    yield from map(paint, unchecked_lines(report)[:_MAX_UNCHECKED_LISTED])
    if (more := len(report.unchecked) - _MAX_UNCHECKED_LISTED) > 0:
        yield f"not checked: {more} more, which `--format json` lists"
    if not report.entries and report.scope == "compiled" and not report.findings:
        yield NO_SITE_REACHES
    yield from map(paint, other_notices(report))
