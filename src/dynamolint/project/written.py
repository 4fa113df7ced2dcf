"""The modules that notebooks write with `%%writefile`.

Each lies below its notebook, as if that were a folder: `study.ipynb/train.py`. So it differs from a
file of that name on disk, and from the module that another notebook writes.
"""

import time
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.notebook_files import python_cells
from dynamolint.project.notebooks import MAY_WRITE, Notebook, Program
from dynamolint.project.text import SETTLING_NANOSECONDS, read_bytes

_MAX_NOTEBOOK_BYTES = 500_000_000  # nearly all of that is output


class Notebooks:
    """A project's notebooks, each read once."""

    def __init__(self, files: list[Path], buffers: Mapping[Path, bytes | str]) -> None:
        self._buffers = buffers
        self._opened: dict[Path, Notebook] = {}
        self.written = {
            path / name: path
            for path in files
            if path.name.endswith(".ipynb")
            for name in self._names_written_by(path)
        }
        """Each written module, with its notebook."""
        self._homes = {
            module.parents[depth]: notebook
            for module, notebook in self.written.items()
            for depth in range(len(module.parts) - len(notebook.parts))
        } | self.written

    def home_of(self, path: Path) -> Path | None:
        """Return the notebook that a path is, or that writes this module or folder."""
        return self._homes.get(path) or (path if path.suffix == ".ipynb" else None)

    def open(self, path: Path) -> Notebook:
        if path not in self._opened:
            buffer = self._buffers.get(path)
            data = read_bytes(path, _MAX_NOTEBOOK_BYTES) if buffer is None else buffer
            self._opened[path] = Notebook(python_cells(data))
        return self._opened[path]

    def program(self, path: Path) -> Program:
        home = self._homes.get(path, path)
        if home == path:
            return self.open(path).program
        return self.open(home).written.get(PurePosixPath(path.relative_to(home)), {})

    def text(self, path: Path) -> str:
        return self.open(self._homes.get(path, path)).text(self.program(path))

    def _names_written_by(self, path: Path) -> list[PurePosixPath]:
        try:
            is_open = path in self._buffers
            return list(self.open(path).written) if is_open or _may_write(path) else []
        except (OSError, UnreadableSourceError):
            return []  # it is reported when its own text is read


def _may_write(path: Path) -> bool:
    """An editor asks at every keystroke, and outputs make notebooks large."""
    status = path.stat()
    is_settled = time.time_ns() - status.st_ctime_ns > SETTLING_NANOSECONDS
    search = _holds_write if is_settled else _holds_write.__wrapped__
    return search(path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=4096)
def _holds_write(path: Path, stamp: tuple[int, ...]) -> bool:
    return MAY_WRITE.search(read_bytes(path, _MAX_NOTEBOOK_BYTES)) is not None
