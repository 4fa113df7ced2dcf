"""Making one site's plan in a process of its own, so that the server keeps up with typing."""

import asyncio
import os
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from dynamolint.engine.plan.model import Plan
from dynamolint.frontends.opening import Opened
from dynamolint.project.errors import UsageError
from dynamolint.project.project import absolute


class PlanRequest(NamedTuple):
    opened: Opened
    path: Path
    cell: int | None
    line: int
    is_html: bool


async def planned(request: PlanRequest) -> str:
    """Return the plan as text or as a page. Cancelling this ends the process."""
    # -P keeps the user's modules, in the working directory, from being imported.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    try:
        output, errors = await process.communicate(pickle.dumps(request))
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise UsageError(last_line or f"its process ended with status {process.returncode}")
    return output.decode()


def _rendered(request: PlanRequest) -> str:
    from dynamolint.engine.plan.planner import Planner
    from dynamolint.frontends.plan_command import render
    from dynamolint.output.terminal import Painter

    project, *_ = request.opened.load()
    os.chdir(project.root)  # paths are shown from there
    project.selected.update(project.files)
    plan = _of_one_site(Planner([project]).plan(), request)
    format = "html" if request.is_html else None
    return "".join(
        f"{line}\n" for line in render(plan, format, project, Painter(is_coloured=False))
    )


def _of_one_site(plan: Plan, request: PlanRequest) -> Plan:
    """If an edit has taken the site from its line, the plan keeps all sites."""
    wanted = (request.path, request.cell, request.line)
    for one in plan.sites:
        if (absolute(one.site.path), one.site.cell, one.site.line) == wanted:
            # A file that could not be read may hold what the site would reach.
            unread = [f for f in plan.report.findings if f.severity == "error" and f.effect is None]
            report = replace(
                plan.report, findings=(*one.findings, *unread), unchecked=one.unchecked
            )
            return Plan(report=report, sites=(one,))
    return plan


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(_rendered(pickle.load(sys.stdin.buffer)).encode(errors="replace"))
    except UsageError as error:
        sys.exit(str(error))
