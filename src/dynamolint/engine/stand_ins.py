"""What stands in for a site that was not resolved: declared entry points, or assumed modules."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from dynamolint.analysis.domain.observations import SiteVisit
from dynamolint.analysis.planning.plans import Root
from dynamolint.analysis.syntax.outlines import names_compile
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.project import Project, files_around
from dynamolint.project.root import is_test
from dynamolint.project.text import read_text


def match_entries(
    entries: Sequence[Root], sites: Sequence[SiteVisit]
) -> dict[Root, list[SiteVisit]]:
    """Return the sites that each entry stands for: those that import it, or else all."""
    matched = {
        entry: [site for site in sites if _imports(site, entry.name)] or [*sites]
        for entry in entries
    }
    if len(entries) >= len({site.place[:2] for site in sites}):
        taken = {site.place for found in matched.values() for site in found}
        left = [site for site in sites if site.place not in taken]
        matched = {entry: found + left for entry, found in matched.items()}
    return matched


def _imports(site: SiteVisit, name: str) -> bool:
    modules = name.replace(":", ".").split(".")[:-1]
    files = site.unresolved.imported if site.unresolved else ()
    return any(Path(file).stem in modules for file in files)


def declared_roots(matched: dict[Root, list[SiteVisit]]) -> Iterator[Root]:
    """Yield each entry once for each set of options that it inherits."""
    for entry, sites in matched.items():
        for settings in dict.fromkeys(site.settings for site in sites) or [()]:
            yield entry._replace(words=frozenset(map(json.dumps, settings)))


def assumed_for(sites: Sequence[SiteVisit], assumed: Sequence[Root], root: Path) -> list[Root]:
    """Return the assumed roots, cut down to the files whose modules could reach these sites."""
    batches = [(one.path, *one.companions) for one in assumed]
    files = {path for batch in batches for path in batch}
    wanted = {path for site in sites for path in _could_reach(site, files, root)}
    kept = ([path for path in batch if path in wanted] for batch in batches)
    return [Root("assumed", paths[0], companions=tuple(paths[1:])) for paths in kept if paths]


def _could_reach(site: SiteVisit, files: Collection[Path], root: Path) -> set[Path]:
    known = site.unresolved
    if known is None or known.cause in ("stock", "checkpoint"):
        return set()
    in_tests = is_test(Path(site.place.path), root)
    possible = {path for path in files if in_tests or not is_test(path, root)}
    imported = possible.intersection(map(Path, known.imported))
    if imported and not known.is_open:
        return imported
    return imported | {path for path in possible if not is_test(path, root)}


def is_compiled_around(project: Project) -> bool:
    """Whether a project that holds this one compiles, so that this one is a part and no library."""
    for path in files_around(project):
        try:
            text = read_text(path)
        except UnreadableSourceError:
            continue
        if "torch" in text and names_compile(text):
            return True
    return False
