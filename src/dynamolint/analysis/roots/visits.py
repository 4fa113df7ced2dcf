"""Describing the compile sites that a walk met."""

from __future__ import annotations

from dynamolint.analysis.domain.kinds import defining_class, library_name, underlying
from dynamolint.analysis.domain.observations import Hop, SiteVisit, fact_of_call
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import Class, Function, Instance, Method, Opaque, Value
from dynamolint.analysis.models.torch.kinds import is_fullgraph
from dynamolint.analysis.models.torch.submodules import repeated_blocks
from dynamolint.analysis.roots import unresolved


def of_run(run: Run) -> list[SiteVisit]:
    """Return each site with what it compiles, once for each target that has a name."""
    visits = []
    for wrapper in run.compiling.wrappers:
        if wrapper.site.source.is_foreign:
            continue
        entries = [entry for entry in run.compiling.entries.values() if entry.site == wrapper.site]
        calls = dict.fromkeys(call for entry in entries for call in entry.calls)
        edges = tuple((_hop(outer) if outer else None, _hop(inner)) for outer, inner in calls)
        place, strict = wrapper.site.place, is_fullgraph(wrapper)
        names = [_name(run, underlying(target)) for target in wrapper.target.options]
        blocks = tuple(dict.fromkeys(repeated_blocks(wrapper.target)))
        for name in [name for name in names if name] or names[:1]:
            why = None if name else unresolved.describe(run, wrapper)
            settings = unresolved.settings_of(wrapper)
            visit = SiteVisit(place, wrapper.label, name, strict, edges, settings, why)
            visits.append(visit._replace(blocks=blocks))
    return list(dict.fromkeys(visits))


def facts_of(run: Run) -> list[str]:
    """Return the facts that a walk has established for the whole project."""
    called = (wrapper.site for wrapper in run.compiling.wrappers if wrapper.is_called)
    return sorted({*run.facts, *(fact_of_call(site.place) for site in called)})


def _hop(function: Function) -> Hop:
    line = function.source.syntax.positions.span(function.node).line
    return Hop(str(function.source.path), line, function.name)


def _name(run: Run, target: Value) -> str | None:
    if isinstance(target, Function):
        return f"{run.sources.imports.module_names(target.source.path)[0]}.{target.name}"
    if isinstance(target, Instance | Class):
        cls = target.cls if isinstance(target, Instance) else target
        if cls.definition is None:
            return cls.name
        module = run.sources.imports.module_names(cls.definition.source.path)[0]
        method = next((m for m in ("forward", "__call__") if defining_class(cls, m)), None)
        return ".".join(filter(None, (module, cls.name, method)))
    if isinstance(target, Method):
        return _name(run, target.receiver)
    if isinstance(target, Opaque) and target.base and target.made_by.startswith("torch.jit."):
        return "torch.jit.ScriptModule"  # it has no Python left to check
    if isinstance(target, Opaque):
        maker = target.parent.made_by if isinstance(target.parent, Opaque) else ""
        return f"{maker}.{target.name}" if maker.startswith("torch.optim.") else None
    name = library_name(target)
    return name if name and name.startswith("torch.") else None
