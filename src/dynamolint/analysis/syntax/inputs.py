"""What a walk read and asked, as plain data that can cross processes."""

from __future__ import annotations

from typing import NamedTuple

from dynamolint.project.questions import Asked


class Inputs(NamedTuple):
    """All that the walk of one root depended on."""

    read: list[str]
    skimmed: list[str]
    """The files of which only the exports were read, for a star import."""
    searched: dict[str, list[str]]
    """Each text that the whole project was searched for, and the files that held it."""
    of_modules: Asked
    """What it asked about which modules there are, such as the meaning of an import."""
    of_configs: Asked
    listed: dict[str, str]
    """The folders that may have been looked at to answer, with the digests of their listings."""
