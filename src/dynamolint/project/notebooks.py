"""A Jupyter notebook as one Python program."""

import ast
import json
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable

from dynamolint.project.errors import UnreadableSourceError

CELL_MARK = "# %% cell "
"""It stands on a line of its own before each code cell, with the cell's number."""

_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun", "%%debug")
_TIMED = re.compile(r"^(\s*)(%time(?:it)? +)(?=[\w(])")
_ASSIGNED = re.compile(r"^(\s*[\w.,\s]+=\s*)[%!].*")
_MAGIC = re.compile(
    r"^(\s*)(?:%[a-zA-Z%]|![^=]|\?|[\w.*]+\?\??\s*$|(?:pip|conda|cd|ls) [\w./~-]).*"
)


def program_of(data: bytes) -> str:
    try:
        notebook = json.loads(data)
        metadata = notebook.get("metadata") or {}
        language = (metadata.get("kernelspec") or {}).get("language") or "python"
        cells = [
            "".join(cell["source"]) if cell["cell_type"] == "code" else None
            for cell in notebook["cells"]
        ]
    except (ValueError, RecursionError) as error:
        raise UnreadableSourceError(f"the notebook is not valid JSON: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise UnreadableSourceError("the file is not a notebook in format 4") from None
    return program_of_cells(cells) if str(language).lower().startswith("python") else "\n"


def program_of_cells(cells: Iterable[str | None]) -> str:
    """Cells count from 1, and those that are not code are None."""
    parts = (f"{CELL_MARK}{n}\n{_as_python(cell)}\n" for n, cell in enumerate(cells, 1) if cell)
    return "".join(parts).encode(errors="replace").decode().replace("\0", " ") or "\n"


def _as_python(cell: str) -> str:
    """Replace IPython's own syntax, keeping every line and the columns of all that is Python."""
    cell = cell.replace("\r\n", "\n").replace("\r", "\n").replace(CELL_MARK, "#" * len(CELL_MARK))
    lines = cell.split("\n")
    if cell.lstrip().startswith("%%") and not cell.lstrip().startswith(_PYTHON_CELL_MAGICS):
        return "\n" * (len(lines) - 1)
    if _is_python(cell):
        return cell
    is_continued = False
    for index, line in enumerate(lines):
        if timed := _TIMED.match(line):
            lines[index] = timed[1] + "if 1:".ljust(len(timed[2])) + line[timed.end() :]
        elif is_continued:
            lines[index] = ""
        else:
            lines[index] = _MAGIC.sub(r"\1pass", _ASSIGNED.sub(r"\1input()", line))
        is_continued = lines[index] != line and not timed and line.endswith("\\")
    return "\n".join(lines)


def _is_python(cell: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(cell)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


class Cells:
    """Converts between the lines of a notebook's program and those of its cells."""

    def __init__(self, program: str) -> None:
        lines = enumerate(program.split("\n"), 1)
        marks = [
            (n, text.removeprefix(CELL_MARK)) for n, text in lines if text.startswith(CELL_MARK)
        ]
        self._starts = {int(cell): line for line, cell in marks}

    def locate(self, line: int) -> tuple[int | None, int]:
        index = bisect_right(list(self._starts.values()), line) - 1
        cell = list(self._starts)[index] if index >= 0 else None
        return cell, max(line - self._starts[cell], 1) if cell else line

    def program_line(self, cell: int | None, line: int) -> int:
        return line + self._starts.get(cell or 0, 0)
