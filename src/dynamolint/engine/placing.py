"""What a finding needs from the text of its file: a fingerprint, and its cell in a notebook."""

from dataclasses import replace
from functools import cache
from typing import TypeVar

from dynamolint.engine.baseline import fingerprint
from dynamolint.engine.report import Finding, Step
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.notebooks import Cells
from dynamolint.project.project import Project, absolute

_Place = TypeVar("_Place", Finding, Step)


class Placer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.text = cache(self._read)
        self._lines = cache(lambda path: self.text(path).split("\n"))
        self._cells = cache(lambda path: Cells(self.text(path)))

    def _read(self, path: str) -> str:
        try:
            return self._project.text(absolute(path))
        except UnreadableSourceError:
            return ""

    def placed(self, finding: Finding) -> Finding:
        lines = self._lines(finding.path)[finding.line - 1 : finding.end_line] or [""]
        lines[-1] = lines[-1][: finding.end_column - 1]
        mark = fingerprint("\n".join(lines)[finding.column - 1 :])
        trace = tuple(map(self._in_cell, finding.trace))
        placed = self._in_cell(replace(finding, fingerprint=mark, trace=trace))
        if placed.cell is None:
            return placed
        return replace(placed, end_line=finding.end_line - finding.line + placed.line, fix=None)

    def _in_cell(self, place: _Place) -> _Place:
        if not place.path.endswith(".ipynb"):
            return place
        cell, line = self._cells(place.path).locate(place.line)
        return replace(place, cell=cell, line=line)

    def source_line(self, finding: Finding) -> str | None:
        number = finding.line
        if finding.cell is not None:
            number = self._cells(finding.path).program_line(finding.cell, number)
        return self.line(finding.path, number) or None

    def line(self, path: str, number: int) -> str:
        return "".join(self._lines(path)[number - 1 : number])
