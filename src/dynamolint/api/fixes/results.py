"""Where the object that an expression gives goes on to, through variables and returns."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.syntax.sources import Site, Sources
from dynamolint.api.fixes.callers import callers_of
from dynamolint.api.fixes.scopes import scopes_of


def uses_of_result(sources: Sources, start: Site) -> Iterator[Site]:
    """Yield the expressions that the value of this one goes on into."""
    pending, seen = [start], set[int]()
    while pending:
        site = pending.pop()
        if id(site.node) not in seen:
            seen.add(id(site.node))
            yield site
            pending += _next_uses(sources, site)


def _next_uses(sources: Sources, site: Site) -> Iterator[Site]:
    source, scopes = site.source, scopes_of(site.source.syntax)
    holder = scopes.parent(site.node)
    if isinstance(holder, cst.Return):
        callers = callers_of(sources, Site(source, scopes.scope(holder)))
        yield from (Site(caller.source, caller.call) for caller in callers.calls)
    elif isinstance(holder, cst.IfExp) and holder.test is not site.node:
        yield Site(source, holder)
    elif isinstance(holder, cst.Assign):
        for target in (one.target for one in holder.targets):
            if isinstance(target, cst.Name):
                yield from (Site(source, use) for use in scopes.variables[target.value])
            elif isinstance(target, cst.Attribute):
                yield from (Site(source, use) for use in scopes.attributes[target.attr.value])
