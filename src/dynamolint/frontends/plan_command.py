"""`dynamolint plan`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing

from dynamolint.engine.placing import Placer
from dynamolint.engine.plan.model import Plan
from dynamolint.engine.plan.planner import Planner
from dynamolint.frontends.command_steps import exit_status, open_projects, publish
from dynamolint.output import diff
from dynamolint.output import plan as plan_text
from dynamolint.output.progress import ProgressBar
from dynamolint.output.terminal import Painter, counted
from dynamolint.project.errors import UsageError
from dynamolint.project.project import Project


def plan(options: Namespace) -> int:
    if options.apply and options.diff:
        raise UsageError("--apply writes the changes and --diff only prints them; choose one")
    if options.diff and options.format not in (None, "full"):
        raise UsageError(f"--diff prints a diff, and cannot have --format {options.format}")
    if "-" in options.paths:
        raise UsageError("a plan is for files and folders, and cannot read standard input")
    projects = open_projects(options, format=None)
    with closing(ProgressBar()) as progress:
        planner = Planner(projects, progress)
        changes = planner.changes() if options.apply or options.diff else None
        for project in projects if changes and options.apply else ():
            project.buffers = {**project.buffers, **(changes.after if changes else {})}
        # What is left needs the new lines. The planner reuses the analyses that it has made.
        made = None if options.diff else planner.plan()
    if changes is not None:
        done = f"{counted(changes.count, 'change')} in {counted(len(changes.after), 'file')}"
        if made is None:
            publish(lambda paint: diff.render(changes, paint), options.output)
            print(f"would apply {done}", file=sys.stderr)
            return exit_status(changes.report, has_failed=False)
        if refusals := changes.write():
            raise UsageError(f"not applied: {'; '.join(refusals)}")
        print(f"applied {done}", file=sys.stderr)
    assert made is not None
    publish(lambda paint: render(made, options.format, projects[0], paint), options.output)
    return exit_status(made.report, has_failed=False)


def render(plan: Plan, format: str | None, project: Project, paint: Painter) -> Iterable[str]:
    if format == "json":
        return [json.dumps(plan.to_json(), indent=1)]
    if format == "html":
        from dynamolint.output import page

        return [page.render(plan, Placer(project).lines)]
    return plan_text.render(plan, paint)
