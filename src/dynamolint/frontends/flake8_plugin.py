"""The flake8 plugin. The whole project is analysed once, before flake8 starts its workers."""

import atexit
import contextlib
import json
import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from dynamolint import __version__

_Row = tuple[int, int, str]
_OPTIONS = {
    "torch-version": "the torch releases to check for",
    "scope": "auto, compiled or modules",
}
# A spawned worker parses the options again, and finds the first process's result under this name.
_RESULTS_VARIABLE = "DYNAMOLINT_FLAKE8_RESULTS"


class Plugin:
    name = "dynamolint"
    version = __version__

    _options: ClassVar[Namespace]
    _rows: ClassVar[dict[str, list[_Row]]] = {}

    def __init__(self, tree: object, filename: str, lines: Sequence[str]) -> None:
        self._path = os.path.abspath(filename)  # noqa: PTH100 (links must stay as they are named)
        self._filename = filename
        self._lines = lines

    @classmethod
    def add_options(cls, manager: Any) -> None:
        for name, purpose in _OPTIONS.items():
            manager.add_option(f"--dynamolint-{name}", parse_from_config=True, help=purpose)
        manager.add_option(
            "--dynamolint-notes",
            action="store_true",
            parse_from_config=True,
            help="report notes too",
        )

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        import multiprocessing

        cls._options = options
        if multiprocessing.current_process().name != "MainProcess":
            with contextlib.suppress(KeyError, OSError, ValueError):
                cls._rows = json.loads(Path(os.environ[_RESULTS_VARIABLE]).read_text("ascii"))
                return
        paths = [path for path in options.filenames or ["."] if os.path.lexists(path)]
        cls._rows = _analyse(paths, options, {}) if paths else {}
        if multiprocessing.get_start_method(allow_none=False) != "fork":
            _share(cls._rows)

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        rows = self._rows
        if "-" in self._options.filenames and self._filename == self._options.stdin_display_name:
            text = "".join(self._lines)
            rows = _analyse([self._filename], self._options, {Path(self._path): text})
        for line, column, message in (*rows.get(self._path, ()), *rows.pop("", ())):
            yield line, column, message, type(self)


def _share(rows: Mapping[str, list[_Row]]) -> None:
    with contextlib.suppress(OSError), tempfile.NamedTemporaryFile("w", delete=False) as file:
        json.dump(rows, file)
        os.environ[_RESULTS_VARIABLE] = file.name
        atexit.register(Path(file.name).unlink, missing_ok=True)


def _analyse(
    paths: Sequence[str], options: Namespace, buffers: Mapping[Path, str]
) -> dict[str, list[_Row]]:
    """Return each file's messages. Those under the empty name are about the run as a whole."""
    from dynamolint.engine.checking import check_projects
    from dynamolint.output.details import statement
    from dynamolint.project.errors import UsageError
    from dynamolint.project.project import absolute, load_projects

    overrides = {
        name: getattr(options, f"dynamolint_{name.replace('-', '_')}") for name in _OPTIONS
    }
    try:
        projects = load_projects(paths, overrides, isolated=options.isolated, buffers=buffers)
        report = check_projects(projects)
    except Exception as error:  # an exception would end flake8's whole run
        cause = str(error) if isinstance(error, UsageError) else repr(error)
        return {"": [(1, 0, f"DYN000 dynamolint could not check: {cause}")]}
    rows: dict[str, list[_Row]] = {
        "": [(1, 0, f"DYN000 internal error in {f}") for f in report.failures]
    }
    for finding in report.findings:
        if finding.severity != "note" or options.dynamolint_notes:
            row = (finding.line, finding.column - 1, f"{finding.code} {statement(finding)}")
            rows.setdefault(str(absolute(finding.path)), []).append(row)
    return rows
