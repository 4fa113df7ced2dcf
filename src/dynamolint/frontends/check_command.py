"""`dynamolint check` and `dynamolint entries`."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

from dynamolint.engine.checking import check_projects
from dynamolint.engine.report import Finding, Report
from dynamolint.output import concise, full
from dynamolint.output import entries as entries_tree
from dynamolint.output.progress import ProgressBar
from dynamolint.output.terminal import Painter, printable
from dynamolint.project.errors import UnreadableSourceError, UsageError
from dynamolint.project.project import Project, absolute, load_projects

_SETTING_FLAGS = ("torch_version", "scope", "select", "ignore", "format", "fail_on", "jobs")


def check(options: Namespace) -> int:
    projects = open_projects(options)
    report = analyse(projects)
    publish(lambda paint: render(report, projects[0], paint), destination(options, projects[0]))
    return exit_status(report, report.fails(projects[0].settings.fail_on))


def entries(options: Namespace) -> int:
    projects = open_projects(options, scope="compiled")
    report = analyse(projects)
    if options.format == "json":
        listing = {"version": 1, "entries": report.to_json()["entries"]}
        publish(lambda paint: [json.dumps(listing, indent=1)], options.output)
    else:
        publish(lambda paint: entries_tree.render(report, paint), options.output)
    return exit_status(report, has_failed=False)


def open_projects(options: Namespace, **forced: object) -> list[Project]:
    paths, buffers = options.paths or ["."], {}
    if "-" in paths:
        name = options.stdin_filename or "stdin.py"
        buffers[absolute(name)] = sys.stdin.buffer.read()
        paths = [name if path == "-" else path for path in paths]
    overrides = {flag: getattr(options, flag, None) for flag in _SETTING_FLAGS} | forced
    return load_projects(paths, overrides, isolated=options.isolated, buffers=buffers)


def analyse(projects: list[Project]) -> Report:
    with closing(ProgressBar()) as progress:
        return check_projects(projects, progress)


def destination(options: Namespace, project: Project) -> str | Path | None:
    """A flag's path starts at the working directory, and a setting's at the project's root."""
    setting = project.settings.output
    return options.output or (project.root / setting if setting else None)


def render(report: Report, project: Project, paint: Painter) -> Iterable[str]:
    @cache
    def lines_of(path: str) -> list[str]:
        try:
            return project.text(absolute(path)).split("\n")
        except UnreadableSourceError:
            return []

    def line_of(finding: Finding) -> str | None:
        lines = lines_of(finding.path)
        return lines[finding.line - 1] if finding.line <= len(lines) else None

    if project.settings.format == "json":
        return [json.dumps(report.to_json(), indent=1)]
    if project.settings.format == "concise":
        return concise.render(report, paint)
    return full.render(report, paint, line_of)


def publish(lines: Callable[[Painter], Iterable[str]], output: str | Path | None) -> None:
    if output is None or output == "-":
        sys.stdout.writelines(f"{line}\n" for line in lines(Painter.for_stream(sys.stdout)))
        return
    text = "".join(f"{line}\n" for line in lines(Painter(is_coloured=False)))
    try:
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        Path(output).write_text(text, "utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from None


def exit_status(report: Report, has_failed: bool) -> int:
    for failure in report.failures:
        print(f"dynamolint: internal error in {printable(failure)}", file=sys.stderr)
    return 2 if report.failures else int(has_failed)
