"""What a finding needs from the text of its file: a fingerprint, and its cell in a notebook."""

from dataclasses import replace
from functools import cache
from typing import TypeVar

from dynamolint.analysis.domain.observations import Cause
from dynamolint.engine.baseline import fingerprint
from dynamolint.engine.libraries import from_package
from dynamolint.engine.report import CompileSite, Finding, Step, Unchecked
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.notebooks import Cells
from dynamolint.project.project import Project, absolute, shown_path

_Place = TypeVar("_Place", Finding, Step, CompileSite, Unchecked)


class Placer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.text = cache(self._read)
        self._lines = cache(lambda path: self.text(path).split("\n"))
        self._step = cache(self._place_step)
        self._cells = cache(lambda path: Cells(self.text(path)))

    def _read(self, path: str) -> str:
        try:
            return self._project.text(absolute(path))
        except UnreadableSourceError:
            return ""

    def placed(self, finding: Finding, cause: Cause | None) -> Finding:
        lines = self._lines(finding.path)[finding.line - 1 : finding.end_line] or [""]
        lines[-1] = lines[-1][: finding.end_column - 1]
        mark = fingerprint("\n".join(lines)[finding.column - 1 :])
        if cause is not None:
            finding = replace(finding, _line_fingerprint=mark)
            mark = fingerprint(f"{mark} {self._identity_of(cause)}")
        trace = tuple(map(self._step, finding.trace))
        placed = self.in_cell(replace(finding, fingerprint=mark, trace=trace))
        if placed.cell is None:
            return placed
        shifts = self._project.notebooks.program(absolute(finding.path))[placed.cell].shifts
        line = min(placed.line, len(shifts))
        end_line = min(finding.end_line - finding.line + line, len(shifts))
        return replace(
            placed,
            line=line,
            column=finding.column + shifts[line - 1],
            end_line=end_line,
            end_column=finding.end_column + shifts[end_line - 1],
            fix=None,
        )

    def _identity_of(self, cause: Cause) -> str:
        """It outlasts a move of the environment, and an upgrade that only moves the statement."""
        *before, code = map(str.strip, self._lines(cause.path)[: cause.line])
        return f"{cause.in_package} {before.count(code)} {code}"

    def _place_step(self, step: Step) -> Step:
        return self.in_cell(from_package(step, self._project))

    def placed_site(self, site: CompileSite) -> CompileSite:
        paths = {site.path, *(b.path for _, b in site.calls)}
        if not (self._project.has_libraries or any(".ipynb" in path for path in paths)):
            return site
        calls = tuple((a and self._step(a), self._step(b)) for a, b in site.calls)
        return self.in_cell(replace(site, calls=calls))

    def in_cell(self, place: _Place) -> _Place:
        notebook = ".ipynb" in place.path and self._project.notebooks.home_of(absolute(place.path))
        if not notebook:
            return place
        cell, line = self._cells(place.path).locate(place.line)
        return replace(place, path=shown_path(notebook), cell=cell, line=line)

    def source_line(self, finding: Finding) -> str | None:
        lines = self.lines(finding.path, finding.cell)
        return "".join(lines[finding.line - 1 : finding.line]) or None

    def lines(self, path: str, cell: int | None) -> list[str]:
        """Return the lines of a file, or of a notebook's cell as it was typed."""
        if cell is None:
            return self._lines(path)
        try:
            return self._project.notebooks.open(absolute(path)).lines.get(cell, [])
        except UnreadableSourceError:
            return []

    def line(self, path: str, number: int) -> str:
        return "".join(self._lines(path)[number - 1 : number])
