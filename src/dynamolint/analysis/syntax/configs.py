"""The config files of a project, each read when a walk first asks for it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from dynamolint.analysis import policy
from dynamolint.project import data_files
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.project import Project

_OFF = r"""["' \t:=]*(?:(?i:false|no|none|null|0)\b|~)"""
"""What follows a switch that a script or a config file turns off."""


class Configs:
    """The contents of config files. What it returns is shared, and must not be changed."""

    def __init__(self, project: Project, note_read: Callable[[Path], None]) -> None:
        self._project, self._note_read = project, note_read
        self._texts: dict[Path, str] = {}
        self._parsed: dict[Path, tuple[object, str]] = {}
        self._is_set: dict[object, bool] = {}
        self.broken: dict[Path, str] = {}
        """The files that the present walk could not use, and why."""

    @cached_property
    def module_names(self) -> frozenset[str]:
        """The names of the project's modules and packages, without those of their parents."""
        return frozenset(name for p in self._project.modules for name in (p.stem, p.parent.name))

    def listed(self, suffixes: tuple[str, ...]) -> list[Path]:
        """Return the files with these endings that are neither excluded nor ignored."""
        self._note_read(self._project.root / data_files.LISTING)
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
        if path not in self._texts:
            try:
                content = data_files.read_data_bytes(path)
            except UnreadableSourceError:
                content = b""
            self._texts[path] = data_files.decode_data(content, "replace")
        return self._texts[path]

    def may_set(
        self, names: tuple[str, ...], suffixes: tuple[str, ...] = data_files.SUFFIXES
    ) -> bool:
        """Whether a script or a config file names a switch, other than to turn it off."""
        files = self.listed(suffixes)
        if len(files) > policy.CONFIGS_SEARCHED:
            files = [path for path in files if path.suffix not in data_files.JSON]
        if (names, suffixes) not in self._is_set:
            words = {name.replace(*pair) for name in names for pair in ("-_", "_-")}
            spelled = "|".join(map(re.escape, words))
            turned_on = re.compile(rf"^[^#\n]*?(?<!\w)(?:{spelled})(?![\w-]|{_OFF})", re.MULTILINE)
            texts = (text for text in map(self.text, files) if any(map(text.__contains__, words)))
            self._is_set[names, suffixes] = any(map(turned_on.search, texts))
        for path in files:
            self._note_read(path)
        return self._is_set[names, suffixes]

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
