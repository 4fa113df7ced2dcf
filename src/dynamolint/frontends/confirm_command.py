"""`dynamolint confirm`, in its three forms."""

import os
import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from dynamolint.confirm.matching import compare
from dynamolint.confirm.recording import Recording, record
from dynamolint.engine.checking import ProjectCheck
from dynamolint.frontends.command_steps import analyse, exit_status, open_projects, publish
from dynamolint.frontends.confirm_witnesses import confirm_witnesses
from dynamolint.output import confirmation
from dynamolint.project.errors import UsageError, unknown_choice
from dynamolint.project.project import Project

_FORMATS = ("full", "concise", "json")
_ONLY_FOR_WITNESSES = ("rules", "device", "python", "timeout")
_ONLY_FOR_A_PROJECT = ("scope", "select", "ignore", "torch_version", "environment")


def confirm(options: Namespace) -> int:
    if options.format not in (None, *_FORMATS):
        raise unknown_choice("format of a confirm-run", options.format, _FORMATS)
    if options.log:
        _reject(options, (*_ONLY_FOR_WITNESSES, "steps", "backend"), "cannot go with --log")
        return _confirm_logs(options)
    if options.command is not None:
        _reject(options, _ONLY_FOR_WITNESSES, "cannot go with `-- COMMAND`")
        return _confirm_command(options)
    _reject(options, ("steps",), "needs `-- COMMAND`")
    _reject(options, _ONLY_FOR_A_PROJECT, "needs `-- COMMAND` or --log")
    return confirm_witnesses(options)


def _reject(options: Namespace, names: tuple[str, ...], why: str) -> None:
    for name in names:
        if getattr(options, name):
            written = "a RULE" if name == "rules" else f"--{name.replace('_', '-')}"
            raise UsageError(f"{written} {why}")


def _open_here(options: Namespace) -> list[Project]:
    options.paths = ["."]
    projects = open_projects(options)
    for project in projects:
        ProjectCheck(project)  # a wrong setting should not have to wait for a training run
    return projects


def _own_files(projects: list[Project]) -> list[Path]:
    return [path for project in projects for path in project.files]


def _confirm_command(options: Namespace) -> int:
    if not options.command:
        raise UsageError("name a command after `--`, such as `python train.py`")
    projects = _open_here(options)
    is_json_on_stdout = options.format == "json" and options.output is None
    recording = record(
        options.command,
        steps=options.steps,
        backend=options.backend,
        keeps_stdout=not is_json_on_stdout,
    )
    return _report(options, projects, recording)


def _confirm_logs(options: Namespace) -> int:
    from dynamolint.confirm.logs.reading import read_logs

    if options.command is not None:
        raise UsageError("`-- COMMAND` cannot go with --log")
    for name in options.log:
        if not os.path.lexists(name) and re.fullmatch(r"(?i)DYN\d+", name):
            raise UsageError(f"a RULE cannot go with --log; use `--select {name}`")
        if (
            options.output
            and name != "-"
            and Path(name).resolve() == Path(options.output).resolve()
        ):
            raise UsageError(f"--output would overwrite the log `{name}`")
    projects = _open_here(options)
    return _report(options, projects, read_logs(options.log, _own_files(projects)))


def _report(options: Namespace, projects: list[Project], recording: Recording) -> int:
    version = options.torch_version or recording.torch_version
    for project in projects:
        project.selected.update(project.files)
        project.settings = replace(
            project.settings, torch_version=version or project.settings.torch_version
        )
    report = analyse(projects)
    comparison = compare(report, recording, _own_files(projects), options.backend)
    if options.format == "json":
        publish(lambda paint: [confirmation.comparison_as_json(comparison)], options.output)
    else:
        publish(lambda paint: confirmation.comparison_lines(comparison, paint), options.output)
    return exit_status(report, comparison.has_failed)
