"""Finding the files and lines of another machine in the project as it is now."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from itertools import takewhile
from operator import eq
from pathlib import Path

from dynamolint.confirm.logs.messages import Place
from dynamolint.confirm.recording import Line
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.project import shown_path
from dynamolint.project.python_trees import tree_or_empty
from dynamolint.project.text import read_text

_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(.+)")
_TORCH_OR_PYTHON = re.compile(r"-packages/torch/|/lib/python3[.\d]*/(?!.*-packages/)")


class _Source:
    """One file of the project."""

    def __init__(self, path: Path) -> None:
        self._lines: list[str] = []
        self._spans: dict[str, list[range]] = defaultdict(list)
        try:
            text = read_text(path)
        except UnreadableSourceError:
            return
        self._lines = [line.strip() for line in text.split("\n")]
        for node in ast.walk(tree_or_empty(text)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(part.lineno for part in (node, *node.decorator_list))
                self._spans[node.name].append(range(first, (node.end_lineno or first) + 1))

    def agrees(self, place: Place) -> bool:
        """Return whether what the log says of a line is still true."""
        if place.quote:
            return _is_quoted("".join(self._lines[place.line - 1 : place.line]), place.quote)
        if place.function.isidentifier():
            return any(place.line in span for span in self._spans[place.function])
        return place.line <= len(self._lines)

    def moved_to(self, place: Place) -> int | None:
        """Return the one line that has that text in that function, or that starts that function."""
        is_named = place.function.isidentifier()
        spans = self._spans[place.function] if is_named else [range(1, len(self._lines) + 1)]
        if place.quote:
            found = {n for span in spans for n in span if self.agrees(place._replace(line=n))}
        else:
            found = {span.start for span in spans if is_named}
        return found.pop() if len(found) == 1 else None

    def is_shown_by(self, place: Place) -> bool:
        # A moved function without a quote proves nothing: every model has a `forward`.
        if place.quote:
            return self.agrees(place) or self.moved_to(place) is not None
        return place.function.isidentifier() and self.agrees(place)


def _is_quoted(line: str, quote: str) -> bool:
    """A long quote may have been cut, and a comment is no change."""
    line, quote = (text.partition("  #")[0].rstrip() for text in (line, quote))
    return line == quote or (len(quote) > 200 and line.startswith(quote))


def _shared_parts(remote: str, file: Path) -> int:
    """Count the names at the end of two paths that are the same."""
    return sum(takewhile(bool, map(eq, reversed(remote.split("/")), reversed(file.parts))))


def _can_be(remote: str, file: Path) -> bool:
    """An installed file is the project's only if both are imported by the same name."""
    if _TORCH_OR_PYTHON.search(remote):
        return False
    installed = _INSTALLED.match(remote)
    if installed is None:
        return True
    depth = installed[1].count("/")
    return (
        _shared_parts(remote, file) > depth and not (file.parents[depth] / "__init__.py").exists()
    )


class PathMap:
    """The longest suffix proposes a file, and the lines that the log quotes have to bear it out."""

    def __init__(self, own_files: Collection[Path], places: Iterable[Place]) -> None:
        self._source = cache(_Source)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in own_files:
            self._by_name[file.name].append(file)
        self._places: dict[str, set[Place]] = defaultdict(set)
        for place in places:
            self._places[place.path].add(place)
        self.ambiguous: dict[str, list[str]] = {}
        self.unlike: dict[str, str] = {}
        """Paths that end like a file of the project, but hold other code."""
        self.files = self._borne_out({path: self._propose(path) for path in sorted(self._places)})
        self.changed = {
            path
            for path, file in self.files.items()
            if not all(map(self._source(file).agrees, self._places[path]))
        }

    def _is_shown(self, path: str, file: Path) -> bool:
        return any(map(self._source(file).is_shown_by, self._places[path]))

    def _propose(self, path: str) -> Path | None:
        remote = path.replace("\\", "/")
        named = [f for f in self._by_name[remote.rpartition("/")[2]] if _can_be(remote, f)]
        ranks = {
            file: (
                _shared_parts(remote, file),
                f"/{remote}".endswith(f"/{shown_path(file)}"),
                self._is_shown(path, file),
            )
            for file in named
        }
        best = [file for file in named if ranks[file] == max(ranks.values())]
        if len(best) > 1:
            self.ambiguous[path] = sorted(map(shown_path, best))
        return best[0] if len(best) == 1 else None

    def _borne_out(self, proposed: dict[str, Path | None]) -> dict[str, Path]:
        """One file that is recognised vouches for all the others of the same checkout."""
        files = {path: file for path, file in proposed.items() if file is not None}
        roots = {}
        for path, file in files.items():
            remote = path.replace("\\", "/")
            shared = _shared_parts(remote, file)
            roots[path] = (*remote.split("/")[:-shared], "", *file.parts[:-shared])
        trusted = {roots[path] for path, file in files.items() if self._is_shown(path, file)}
        for path, file in files.items():
            says_nothing = not any(place.quote or place.function for place in self._places[path])
            is_whole_path = path.replace("\\", "/").endswith(f"/{shown_path(file)}")
            if roots[path] not in trusted and not (says_nothing and is_whole_path and not trusted):
                self.unlike[path] = shown_path(file)
        return {path: file for path, file in files.items() if path not in self.unlike}

    def line(self, place: Place) -> Line | None:
        """Return where a line is now, or None if it was the project's and is gone."""
        file = self.files.get(place.path)
        if file is None:
            return place.path.replace("\\", "/"), place.line
        source, line = self._source(file), None
        if place.path not in self.changed:
            line = place.line
        elif known := self._best_known(place):
            line = known.line if source.agrees(known) else source.moved_to(known)
        return None if line is None else (os.path.realpath(file), line)

    def _best_known(self, place: Place) -> Place | None:
        if place.quote or place.function.isidentifier():
            return place
        quoted = (p for p in self._places[place.path] if p.line == place.line and p.quote)
        return min(quoted, default=None)
