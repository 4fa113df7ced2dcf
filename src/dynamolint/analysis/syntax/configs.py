"""The config files of a project, each read when a walk first asks for it."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from dynamolint.analysis import policy
from dynamolint.project import data_files
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.project import Project
from dynamolint.project.questions import Questioned, question

_OFF = r"""["' \t:=]*(?:(?i:false|no|none|null|0)\b|~)"""
"""What follows a switch that a script or a config file turns off."""


def searched_among(files: list[Path]) -> list[Path]:
    """Return the files in which a switch is looked for."""
    if len(files) > policy.CONFIGS_SEARCHED:
        return [path for path in files if path.suffix not in data_files.JSON]
    return files


class Configs(Questioned):
    """The contents of config files. What it returns is shared, and must not be changed."""

    def __init__(
        self, project: Project, note_read: Callable[[Path], None] = lambda path: None
    ) -> None:
        super().__init__()
        self._project, self._note_read = project, note_read
        self._texts: dict[Path, str] = {}
        self._parsed: dict[Path, tuple[object, str]] = {}
        self.broken: dict[Path, str] = {}
        """The files that the present walk could not use, and why."""

    @question
    def listed(self, suffixes: tuple[str, ...]) -> list[Path]:
        """Return the files with these endings that are neither excluded nor ignored."""
        return self._listed(suffixes)

    def _listed(self, suffixes: tuple[str, ...]) -> list[Path]:
        return [path for path in self._project.data_files if path.suffix in suffixes]

    def exists(self, path: Path) -> bool:
        """Whether a file that the program names is there."""
        self._note_read(path)
        try:
            return path.is_file()
        except OSError:
            return False

    def text(self, path: Path) -> str:
        """Return as much of a file's text as can be read, to search it."""
        self._note_read(path)
        return self._text(path)

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            try:
                content = data_files.read_data_bytes(path)
            except UnreadableSourceError:
                content = b""
            self._texts[path] = data_files.decode_data(content, "replace")
        return self._texts[path]

    @question
    def may_set(
        self, names: tuple[str, ...], suffixes: tuple[str, ...] = data_files.SUFFIXES
    ) -> bool:
        """Whether a script or a config file names a switch, other than to turn it off."""
        words = {name.replace(*pair) for name in names for pair in ("-_", "_-")}
        spelled = "|".join(map(re.escape, words))
        turned_on = re.compile(rf"^[^#\n]*?(?<!\w)(?:{spelled})(?![\w-]|{_OFF})", re.MULTILINE)
        texts = map(self._text, searched_among(self._listed(suffixes)))
        return any(turned_on.search(text) for text in texts if any(map(text.__contains__, words)))

    def data(self, path: Path) -> object:
        """Return what a file holds, or None if it is empty or broken."""
        self._note_read(path)
        if path not in self._parsed:
            try:
                text = data_files.decode_data(data_files.read_data_bytes(path))
                self._parsed[path] = data_files.parse_data(text, path.suffix), ""
            except UnreadableSourceError as error:
                self._parsed[path] = None, str(error)
        data, cause = self._parsed[path]
        if cause:
            self.broken[path] = cause
        return data
