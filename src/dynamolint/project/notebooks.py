"""A notebook as one Python program, and the modules that its cells write."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from keyword import iskeyword
from pathlib import Path, PurePosixPath

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.ipython import CellMagic, Code, as_python, body_of, foreign_magic
from dynamolint.project.limits import with_deep_stack

MAY_WRITE = re.compile(rb"%%(?:writefile|file|python|script)")

_CELL_MARK = "# %% cell "
"""It stands on a line of its own before each cell, with the cell's number."""

_MARKS = re.compile(rf"^{_CELL_MARK}(\d+)(?: (\d+):(\d+) (.*))?$", re.MULTILINE)
_ARGUMENT = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
_PYTHON_COMMAND = re.compile(r"(?:script\s+(?:--?\S+\s+)*)?python(?:3[\d.]*)?(?!\S)")
_OWN_FOLDER = re.compile(r"cell \d+")

Program = dict[int, Code]
"""Cells by their numbers."""


class Notebook:
    def __init__(self, sources: Mapping[int, str]) -> None:
        self.lines = {number: _lines_of(source) for number, source in sources.items() if source}

    @cached_property
    def program(self) -> Program:
        return with_deep_stack(lambda: {n: as_python(lines) for n, lines in self.lines.items()})

    @cached_property
    def written(self) -> dict[PurePosixPath, Program]:
        """The modules by their relative paths.

        Of several with one name, the one that an import means has that name. The others are in a
        folder of their own, so that each is checked.
        """
        versions: dict[PurePosixPath, list[Program]] = {}
        for number, lines in self.lines.items():
            magic = foreign_magic(lines)
            name, appends = _target_of(magic, number) if magic else (None, False)
            if magic is None or name is None:
                continue
            body, earlier = body_of(lines, magic), versions.setdefault(name, [])
            if appends and earlier:
                earlier[-1][number] = body
                continue
            dotted = name.with_suffix("").parts
            if appends and all(part.isidentifier() and not iskeyword(part) for part in dotted):
                body.lines[0] = f"from {'.'.join(dotted)} import *"  # the file on disk
            earlier.append({number: body})
        written = {}
        for name, programs in versions.items():
            imported = self._imported(name, programs)
            for program in programs:
                written[name if program is imported else f"cell {min(program)}" / name] = program
        return written

    def _imported(self, name: PurePosixPath, versions: list[Program]) -> Program:
        """A kernel keeps the version that it first imports, unless it is told to reload."""
        if len(versions) == 1:
            return versions[0]
        importing = re.compile(rf"^[ \t]*(?:from|import) .*\b{re.escape(name.stem)}\b", re.M)
        own = {n: "\n".join(lines) for n, lines in self.lines.items() if not foreign_magic(lines)}
        first = next((number for number, text in own.items() if importing.search(text)), None)
        if first is None or any("reload" in text for text in own.values()):
            return versions[-1]
        return next((found for found in reversed(versions) if min(found) < first), versions[0])

    def text(self, program: Program) -> str:
        """The mark of an unreadable cell holds its error, so that a cache sees it change."""
        parts = []
        for number, code in program.items():
            lines = [line.replace(_CELL_MARK, "#" * len(_CELL_MARK)) for line in code.lines]
            mark = f"{_CELL_MARK}{number}"
            if error := code.error:
                mark += f" {error.line}:{error.column} {' '.join(str(error).split())}"
                # A comment on that line may suppress the finding.
                before, sign, comment = self.lines[number][error.line - 1].partition("#")
                lines[error.line - 1] = (" " * max(len(before), 1) + sign + comment).rstrip()
            parts += [mark, *lines]
        return "\n".join(parts) + "\n"


def name_in_notebook(path: Path, notebook: Path) -> tuple[str, ...]:
    """Return the parts of the path that a cell wrote to."""
    parts = path.relative_to(notebook).parts
    return parts[1:] if parts and _OWN_FOLDER.fullmatch(parts[0]) else parts


def unreadable_cells(text: str) -> Iterator[UnreadableSourceError]:
    """Yield the error of each cell that was left out of a program, at the program's lines."""
    for mark in _MARKS.finditer(text):
        if mark[2]:
            line = text.count("\n", 0, mark.start()) + 1 + int(mark[2])
            yield UnreadableSourceError(mark[4], line, int(mark[3]))


def _lines_of(source: str) -> list[str]:
    source = source.removeprefix("\ufeff").encode(errors="replace").decode().replace("\0", " ")
    return source.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _target_of(magic: CellMagic, cell: int) -> tuple[PurePosixPath | None, bool]:
    """Return the Python file that a magic writes or runs, and whether it appends."""
    if _PYTHON_COMMAND.match(f"{magic.name} {magic.arguments}"):
        return PurePosixPath(f"cell {cell}", "__main__.py"), False
    words = ["".join(groups) for groups in _ARGUMENT.findall(magic.arguments)]
    name = next((word for word in words if not word.startswith("-")), "")
    if magic.name not in ("writefile", "file") or not name.endswith(".py"):
        return None, False
    # Where an absolute path or `..` leads is not known, but the last parts still name the module.
    parts = [part for part in re.split(r"[\\/:]", name) if part not in ("", ".", "..", "~")]
    return PurePosixPath(*parts), "-a" in words or "--append" in words


class Cells:
    """Converts the lines of a program to those of its cells."""

    def __init__(self, text: str) -> None:
        marks = ((n, _MARKS.match(line)) for n, line in enumerate(text.split("\n"), 1))
        self._marks = [(line, int(mark[1])) for line, mark in marks if mark]

    def locate(self, line: int) -> tuple[int | None, int]:
        index = bisect_right(self._marks, line, key=lambda mark: mark[0]) - 1
        if index < 0:
            return None, line
        start, cell = self._marks[index]
        return cell, max(line - start, 1)
