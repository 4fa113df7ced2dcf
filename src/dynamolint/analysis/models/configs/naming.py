"""Which files a call that loads a config is given."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from pathlib import Path

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.values import Constant
from dynamolint.analysis.models.configs.sections import DOTTED, is_class_path
from dynamolint.analysis.models.registry import Call
from dynamolint.analysis.syntax.search_path import PathReader
from dynamolint.analysis.syntax.sources import Source
from dynamolint.project.trees import dotted_name

_IMPORTING = ("import_module", "__import__", "instantiate", "hydra", "pydoc", "resolve_name")
_READING = frozenset({"open", "read", "read_text", "read_bytes", "decode"})


def written_argument(
    node: cst.CSTNode | None, position: int, name: str
) -> cst.BaseExpression | None:
    """Return the expression that a call has at a position or under a keyword."""
    given = node.args if isinstance(node, cst.Call) else ()
    named = (one for one in given if dotted_name(one.keyword) == name)
    plain = (one for one in given[position : position + 1] if not (one.keyword or one.star))
    return next((one.value for found in (named, plain) for one in found), None)


class _NameReader(PathReader):
    """It also knows what the walk has found, what callers pass, open files and argparse."""

    frame: Frame

    def at(self, frame: Frame) -> _NameReader:
        reader = copy(self)
        reader.frame, reader._known = frame, {}
        return reader

    def _evaluate(self, node: cst.BaseExpression) -> list[str]:
        match self.frame.values.get(id(node)), node:
            case Constant(value=str(text)), _:
                return [text]
            case _, cst.Name(value=name) if passed := self._passed(name):
                return passed
            case _, cst.Attribute(attr=name) if defaults := [*self._defaults(name.value)]:
                return [text for default in defaults for text in self._texts(default)]
            case _, cst.Call(func=cst.Name(value="open"), args=[file, *_]):
                return self._texts(file.value)
            case _, cst.Call(func=cst.Attribute(value=owner, attr=verb)) if verb.value in _READING:
                return self._texts(owner) or [
                    t for a in node.args[:1] for t in self._texts(a.value)
                ]
        return super()._evaluate(node)

    def _passed(self, name: str) -> list[str]:
        frame = self.frame
        if frame.facts is None or frame.caller is None or frame.function is None:
            return []
        names = [parameter.name.value for parameter in frame.facts.named]
        if name not in names:
            return []
        frame.run.footprint.lose_track()  # the answer depends on the text of the caller
        position = names.index(name) - (names[0] in ("self", "cls"))
        given = written_argument(frame.call_node, position, name)
        return _reader(frame.caller)._texts(given) if given else []

    def _defaults(self, option: str) -> Iterator[cst.BaseExpression]:
        for node in self._nodes:
            if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
                is_option = node.func.attr.value == "add_argument" and any(
                    text.lstrip("-").replace("-", "_") == option
                    for one in node.args
                    if isinstance(one.value, cst.SimpleString)
                    and dotted_name(one.keyword) in (None, "dest")
                    for text in self._texts(one.value)
                )
                if is_option and (default := written_argument(node, len(node.args), "default")):
                    yield default


@lru_cache(maxsize=4)
def _reader_of(source: Source, root: Path) -> _NameReader:
    return _NameReader(source.syntax.tree, source.path, root)


def _reader(frame: Frame) -> _NameReader:
    return _reader_of(frame.source, frame.run.sources.project.root).at(frame)


def paths_at(call: Call, position: int, name: str) -> list[Path]:
    """Return the paths that an argument may be, whether or not they exist."""
    given = written_argument(call.node, position, name)
    return _reader(call.frame).paths(given) if given else []


def loaded(call: Call, suffixes: tuple[str, ...], *, may_guess: bool) -> tuple[list[object], bool]:
    """Return what the file of a call's first argument may hold, and whether its name is known."""
    frame, sources = call.frame, call.frame.run.sources
    if frame.entry is not None or frame.source.is_foreign or frame.run.is_assuming:
        return [], False
    configs = sources.configs
    named = paths_at(call, 0, next(iter(call.arguments.keywords), ""))
    wanted = [p for p in named if p.suffix in suffixes and sources.project.root in p.parents]
    files = list(filter(configs.exists, wanted))
    if not files and wanted:  # the program is started in some other folder
        names = {path.name for path in wanted}
        files = [path for path in configs.listed(suffixes) if path.name in names]
    if not named and may_guess and any(map(sources.files_with, _IMPORTING)):
        files = nearest(
            frame, [path for path in configs.listed(suffixes) if _names_class(frame, path)]
        )
    return [data for data in map(configs.data, files) if data is not None], bool(named)


def _names_class(frame: Frame, path: Path) -> bool:
    """Whether a file has a class path that leads into the project."""
    sources = frame.run.sources
    found = filter(is_class_path, DOTTED.findall(sources.configs.text(path)))
    words = (word for one in found for word in re.split(r"\W", one)[:-1])
    return any(map(sources.imports.is_module_name, words))


def nearest(frame: Frame, files: list[Path]) -> list[Path]:
    """Return the files in the closest folder, above the script that runs, that has any."""
    while frame.caller is not None:
        frame.run.footprint.lose_track()
        frame = frame.caller
    below = (
        [path for path in files if above in path.parents] for above in frame.source.path.parents
    )
    return next(filter(None, below), [])
