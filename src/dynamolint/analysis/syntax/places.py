"""A stretch of a file, as plain data that needs no tree."""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    """An absolute path. Lines and columns count from 1, and the end column is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
