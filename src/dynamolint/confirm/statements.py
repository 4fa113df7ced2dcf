"""Places by statement, since the line that Dynamo gives can be off within one."""

import ast
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dynamolint.confirm.recording import Line
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.python_trees import tree_or_empty
from dynamolint.project.text import read_text

_real_path = cache(os.path.realpath)


class _Starts(NamedTuple):
    """For each line of a file, the first line of what holds it."""

    statements: dict[int, int]
    functions: dict[int, int]
    classes: dict[int, int]


@cache
def _starts(path: str) -> _Starts:
    starts = _Starts({}, {}, {})
    try:
        tree = tree_or_empty(read_text(Path(path)))
    except UnreadableSourceError:
        return starts
    for node in ast.walk(tree):  # outer statements first, so that inner ones win
        if isinstance(node, ast.stmt):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            lines = dict.fromkeys(range(first, (node.end_lineno or first) + 1), first)
            starts.statements.update(lines)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                starts.functions.update(lines)
            elif isinstance(node, ast.ClassDef):
                starts.classes.update(lines)
    return starts


def statement_at(path: str, line: int) -> Line:
    real = _real_path(Path(path).absolute())
    return real, _starts(real).statements.get(line, line)


def function_at(path: str, line: int) -> Line:
    """The code outside any function counts as one, at line 0."""
    real, _ = statement_at(path, line)
    return real, _starts(real).functions.get(line, 0)


def class_at(path: str, line: int) -> Line:
    real, _ = statement_at(path, line)
    return real, _starts(real).classes.get(line, 0)
