"""`dynamolint check` and `dynamolint entries`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dynamolint.engine.placing import Placer
from dynamolint.engine.report import Report
from dynamolint.frontends.baseline_writing import write_baselines
from dynamolint.frontends.command_steps import analyse, exit_status, open_projects, publish
from dynamolint.output import concise, full, github, gitlab, sarif, statistics
from dynamolint.output import entries as entries_tree
from dynamolint.output.summary import all_notices, summary
from dynamolint.output.terminal import Painter, counted, printable
from dynamolint.project.errors import UsageError
from dynamolint.project.project import Project, absolute

if TYPE_CHECKING:
    from dynamolint.engine.new_since import NewSince


def check(options: Namespace) -> int:
    if options.statistics and (options.write_baseline or options.diff):
        other = "--diff" if options.diff else "--write-baseline"
        raise UsageError(f"--statistics counts the findings of a report, and {other} prints none")
    if options.new_since is not None and options.write_baseline:
        raise UsageError("--write-baseline accepts all findings, so it takes no --new-since")
    projects = open_projects(options, baseline=options.baseline and str(absolute(options.baseline)))
    if options.write_baseline:
        return max(exit_status(report, has_failed=False) for report in write_baselines(projects))
    since = None
    if options.new_since is not None:
        from dynamolint.engine.new_since import NewSince

        since = NewSince(options.new_since, projects, analyse, options.torch_version)
    if options.fix or options.diff:
        return _fix(projects, options, since)
    report = analyse(projects)
    return _conclude(since.applied(report) if since else report, projects[0], options)


def _conclude(report: Report, project: Project, options: Namespace) -> int:
    lines = _render_statistics if options.statistics else render
    publish(lambda paint: lines(report, project, paint), destination(options, project))
    return exit_status(report, _fails(report, project))


def _fails(report: Report, project: Project) -> bool:
    settings = project.settings
    return report.fails(settings.fail_on) or (settings.fail_on_unchecked and bool(report.unchecked))


def entries(options: Namespace) -> int:
    projects = open_projects(options, scope="compiled")
    report = analyse(projects)
    if options.format == "json":
        listing = {"version": 1, "entries": report.to_json()["entries"]}
        publish(lambda paint: [json.dumps(listing, indent=1)], options.output)
    else:
        publish(lambda paint: entries_tree.render(report, paint), options.output)
    return exit_status(report, has_failed=False)


def destination(options: Namespace, project: Project) -> str | Path | None:
    """A flag's path starts at the working directory, and a setting's at the project's root."""
    setting = project.settings.output
    return options.output or (project.root / setting if setting else None)


def render(report: Report, project: Project, paint: Painter) -> Iterable[str]:
    chosen = project.settings.format
    if chosen == "json":
        return [json.dumps(report.to_json(), indent=1)]
    for notice in all_notices(report) if chosen == "gitlab" else ():  # it has no place for them
        print(f"dynamolint: {printable(notice)}", file=sys.stderr)
    if chosen in ("sarif", "gitlab"):
        return [(sarif if chosen == "sarif" else gitlab).render(report)]
    if chosen == "github":
        return github.render(report)
    if chosen == "concise":
        return concise.render(report, paint)
    return full.render(report, paint, Placer(project).source_line)


def _render_statistics(report: Report, project: Project, paint: Painter) -> Iterable[str]:
    """People get the counts in place of the findings, and programs get them beside."""
    chosen = project.settings.format
    if chosen == "json":
        return [json.dumps(report.to_json() | {"statistics": statistics.as_json(report)}, indent=1)]
    if chosen in ("full", "concise"):
        return [*statistics.render(report, paint), *summary(report, paint)]
    for line in statistics.render(report, Painter.for_stream(sys.stderr)):
        print(line, file=sys.stderr)
    return render(report, project, paint)


def _fix(projects: list[Project], options: Namespace, since: NewSince | None) -> int:
    from dynamolint.engine.fixing import plan_fixes
    from dynamolint.output import diff

    if projects[0].buffers and not options.diff:
        raise UsageError("standard input cannot be fixed in place; use --diff")

    def analysed() -> Report:
        report = analyse(projects)
        return since.without_old_fixes(report) if since else report

    fixing = plan_fixes(projects, analysed, with_unsafe=options.unsafe_fixes)
    if since:
        fixing.report = since.applied(fixing.report)
    done = f"{counted(fixing.count, 'rewrite')} in {counted(len(fixing.after), 'file')}"
    if fixing.dropped:
        done += f", and not {fixing.dropped} that would leave a finding or raise a new one"
    if options.diff:
        publish(lambda paint: diff.render(fixing, paint), options.output)
        print(f"would apply {done}", file=sys.stderr)
        return exit_status(fixing.report, bool(fixing.count) or _fails(fixing.report, projects[0]))
    if refusals := fixing.write():
        raise UsageError(f"not fixed: {'; '.join(refusals)}")
    print(f"applied {done}", file=sys.stderr)
    return _conclude(fixing.report, projects[0], options)
