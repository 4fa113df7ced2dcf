"""`dynamolint confirm`, in both its forms."""

from argparse import Namespace
from dataclasses import replace

from dynamolint.confirm.matching import compare
from dynamolint.confirm.recording import record
from dynamolint.engine.checking import ProjectCheck
from dynamolint.frontends.check_command import analyse, exit_status, open_projects, publish
from dynamolint.frontends.confirm_witnesses import confirm_witnesses
from dynamolint.output import confirmation
from dynamolint.project.errors import UsageError, unknown_choice

_FORMATS = ("full", "concise", "json")
_ONLY_FOR_WITNESSES = ("rules", "device", "python", "timeout")
_ONLY_FOR_A_COMMAND = ("steps", "scope", "select", "ignore", "torch_version")


def confirm(options: Namespace) -> int:
    if options.format not in (None, *_FORMATS):
        raise unknown_choice("format of a confirm-run", options.format, _FORMATS)
    has_command = options.command is not None
    for name in _ONLY_FOR_WITNESSES if has_command else _ONLY_FOR_A_COMMAND:
        if getattr(options, name):
            written = "a RULE" if name == "rules" else f"--{name.replace('_', '-')}"
            raise UsageError(
                f"{written} {'cannot go with' if has_command else 'needs'} `-- COMMAND`"
            )
    return _confirm_command(options) if has_command else confirm_witnesses(options)


def _confirm_command(options: Namespace) -> int:
    if not options.command:
        raise UsageError("name a command after `--`, such as `python train.py`")
    options.paths = ["."]
    projects = open_projects(options)
    for project in projects:
        ProjectCheck(project)  # a wrong setting should not have to wait for a training run
    is_json_on_stdout = options.format == "json" and options.output is None
    recording = record(
        options.command,
        steps=options.steps,
        backend=options.backend,
        keeps_stdout=not is_json_on_stdout,
    )
    version = options.torch_version or recording.torch_version
    for project in projects:
        project.selected.update(project.files)
        project.settings = replace(
            project.settings, torch_version=version or project.settings.torch_version
        )
    report = analyse(projects)
    own_files = [path for project in projects for path in project.files]
    comparison = compare(report, recording, own_files, options.backend)
    if options.format == "json":
        publish(lambda paint: [confirmation.comparison_as_json(comparison)], options.output)
    else:
        publish(lambda paint: confirmation.comparison_lines(comparison, paint), options.output)
    return exit_status(report, comparison.has_failed)
