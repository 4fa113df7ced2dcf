"""Each compile site, and the tree of what it reaches."""

from collections import defaultdict
from collections.abc import Iterator

from dynamolint.engine.report import CompileSite, Report, Step
from dynamolint.output.summary import where
from dynamolint.output.terminal import Painter, counted


def render(report: Report, paint: Painter) -> Iterator[str]:
    for site in report.entries:
        target = site.target or "not resolved; name it under `entry-points`"
        options = " (fullgraph=True)" if site.fullgraph else ""
        yield paint(f"{where(site)}:", "bold") + paint(f" {target}{options}")
        yield from _tree(site, paint)
    sites = {where(site) for site in report.entries}
    yield f"{counted(len(sites), 'compile site')} in {counted(report.files, 'file')}"


def _tree(site: CompileSite, paint: Painter) -> Iterator[str]:
    callees: dict[Step | None, list[Step]] = defaultdict(list)
    for caller, callee in site.calls:
        callees[caller].append(callee)
    shown: set[Step] = set()
    pending = [(step, 1) for step in reversed(callees[None])]
    while pending:
        step, depth = pending.pop()
        again = " (see above)" if step in shown and callees[step] else ""
        yield "  " * depth + paint(step.name) + paint(f"  {where(step)}{again}", "dim")
        if step not in shown:
            shown.add(step)
            pending += [(callee, depth + 1) for callee in reversed(callees[step])]
