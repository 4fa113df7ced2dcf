"""The differences between two JSON reports on the same code."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

Row = dict[str, Any]

_SEVERITIES = ("note", "warning", "error")
# A finding that changed in several fields counts under the first of these.
_MAIN_FIELDS = ("severity", "effect", "certainty", "assumed", "message")
_DERIVED_FIELDS = frozenset({"fingerprint"})


class Change(NamedTuple):
    subject: str
    """A rule's code and name, or `site`, `unchecked`, `notice` or `failure`."""
    kind: str
    place: str
    detail: str


def changes(old: Row, new: Row) -> list[Change]:
    """List what differs. The order of a report's rows, and fields that one lacks, do not count."""
    return [
        *_finding_changes(old["findings"], new["findings"]),
        *_site_changes(old["entries"], new["entries"]),
        *_unchecked_changes(old.get("unchecked", []), new.get("unchecked", [])),
        *_remark_changes("notice", old["notices"], new["notices"]),
        *_remark_changes("failure", old["failures"], new["failures"]),
    ]


def _finding_changes(old: list[Row], new: list[Row]) -> Iterator[Change]:
    for before, after in _differing(old, new, lambda row: (*_position(row), row["code"])):
        row = after or before
        if before and after:
            kind, detail = _how_finding_changed(before, after)
        else:
            kind, detail = "new" if after else "gone", f"{row['severity']}: {row['message']}"
        yield Change(f"{row['code']} {row['rule']}", kind, _place(row), detail)


def _how_finding_changed(before: Row, after: Row) -> tuple[str, str]:
    fields = _changed_fields(before, after)
    main = [field for field in _MAIN_FIELDS if field in fields]
    details = [f"{field} {before[field]} -> {after[field]}" for field in main]
    details += [f"{field} changed" for field in fields if field not in main]
    kind = (main or fields)[0]
    if kind == "severity":
        is_graver = _SEVERITIES.index(after[kind]) > _SEVERITIES.index(before[kind])
        kind = "graver" if is_graver else "milder"
    return kind, "; ".join(details)


def _site_changes(old: list[Row], new: list[Row]) -> Iterator[Change]:
    for before, after in _differing(old, new, _position):
        if not (before and after):
            kind = "new" if after else "gone"
        elif before["target"] == after["target"]:
            kind = _changed_fields(before, after)[0]
        elif before["target"] and after["target"]:
            kind = "retargeted"
        else:
            kind = "resolved" if after["target"] else "lost"
        targets = [row["target"] or "unknown" for row in (before, after) if row]
        yield Change("site", kind, _place(after or before), " -> ".join(targets))


def _unchecked_changes(old: list[Row], new: list[Row]) -> Iterator[Change]:
    for before, after in _differing(old, new, _position):
        kind = _changed_fields(before, after)[0] if before and after else "new" if after else "gone"
        reasons = [row["reason"] for row in (before, after) if row]
        yield Change("unchecked", kind, _place(after or before), " -> ".join(reasons))


def _remark_changes(subject: str, old: list[str], new: list[str]) -> Iterator[Change]:
    for kind, these, others in (("gone", old, new), ("new", new, old)):
        for remark in these:
            if remark not in others:
                yield Change(subject, kind, "", remark)


def _differing(
    old: list[Row], new: list[Row], identity: Callable[[Row], tuple[Any, ...]]
) -> Iterator[tuple[Row, Row]]:
    """Pair up the rows of one identity that have no equal. A missing partner is an empty row."""
    groups: dict[tuple[Any, ...], tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for row in old:
        groups[identity(row)][0].append(row)
    for row in new:
        befores, afters = groups[identity(row)]
        equal = next((before for before in befores if not _changed_fields(before, row)), None)
        if equal is None:
            afters.append(row)
        else:
            befores.remove(equal)
    for key in sorted(groups):
        yield from zip_longest(*groups[key], fillvalue={})


def _changed_fields(before: Row, after: Row) -> list[str]:
    shared = [field for field in before if field in after and field not in _DERIVED_FIELDS]
    return [field for field in shared if before[field] != after[field]]


def _position(row: Row) -> tuple[str, int, int, int]:
    return row["path"] or "", row.get("cell") or 0, row["line"] or 0, row.get("column") or 0


def _place(row: Row) -> str:
    cell = "" if row.get("cell") is None else f":cell {row['cell']}"
    return f"{row['path']}{cell}:{row['line']}"
