"""The steps that the commands share: opening projects, analysing them, printing and ending."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from dynamolint.engine.checking import check_projects
from dynamolint.engine.report import Report
from dynamolint.output.progress import ProgressBar
from dynamolint.output.terminal import Painter, printable
from dynamolint.project.errors import UsageError
from dynamolint.project.project import Project, absolute, load_projects

_SETTING_FLAGS = (
    "torch_version",
    "environment",
    "scope",
    "select",
    "ignore",
    "format",
    "fail_on",
    "fail_on_unchecked",
    "jobs",
)


def open_projects(options: Namespace, **forced: object) -> list[Project]:
    paths, buffers = options.paths or ["."], {}
    if "-" in paths:
        if sys.stdin is None:
            raise UsageError("cannot read standard input: it is closed")
        name = options.stdin_filename or "stdin.py"
        buffers[absolute(name)] = sys.stdin.buffer.read()
        paths = [name if path == "-" else path for path in paths]
    overrides = {flag: getattr(options, flag, None) for flag in _SETTING_FLAGS} | forced
    if named := options.environment:  # a flag's path starts at the working directory
        overrides["environment"] = named if named.startswith("~") else str(absolute(named))
    return load_projects(
        paths,
        overrides,
        isolated=options.isolated,
        uses_cache=not options.no_cache,
        buffers=buffers,
    )


def analyse(projects: list[Project]) -> Report:
    with closing(ProgressBar()) as progress:
        return check_projects(projects, progress)


def publish(lines: Callable[[Painter], Iterable[str]], output: str | Path | None) -> None:
    if output is None or output == "-":
        sys.stdout.writelines(f"{line}\n" for line in lines(Painter.for_stream(sys.stdout)))
        sys.stdout.flush()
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
