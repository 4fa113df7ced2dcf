"""Refusing source that would overflow the stack of LibCST's parser, and room for all the rest."""

import re
import sys
import threading
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.text import line_at, strings_and_comments

MAX_BRACKETS = 200
MAX_CHAIN = 1000

_STACK_BYTES = 512 * 1024 * 1024
_RECURSION_LIMIT = 60_000

# Each of these adds at most one level to the tree. A lambda's commas do not end a chain.
_LINK = re.compile(
    r"""[(\[{)\]},;\n"]|\\\n|[-+~.@%&|^]|\*\*?|//?|<<|>>"""
    r"|\b(?:and|or|not|if|for|await|lambda\b[^:()\[\]{}]*+)\b"
)
_ELIF = re.compile(r"^([ \t\f]*)(el)?if\b", re.MULTILINE)
_FORMAT_PREFIX = re.compile(r"[ft]r?$", re.IGNORECASE)

_Result = TypeVar("_Result")


def check_limits(text: str, code: str) -> None:
    """Raise if the source nests too deeply. `code` is `text` without strings and comments."""
    _check_expressions(text, code, 0, len(code))
    for literal in strings_and_comments(text):
        start, end = literal.span()
        if end - start > MAX_BRACKETS and _FORMAT_PREFIX.search(text, max(start - 2, 0), start):
            opening = text.find("{", start, end)
            if opening >= 0:
                _check_expressions(text, text, opening, text.rfind("}", start, end))
    branches: Counter[str] = Counter()
    for branch in _ELIF.finditer(code) if code.count("elif") > MAX_CHAIN else ():
        branches[branch[1]] = branches[branch[1]] + 1 if branch[2] else 0
        if branches[branch[1]] > MAX_CHAIN:
            cause = f"an `if` has more than the limit of {MAX_CHAIN} `elif` branches"
            raise UnreadableSourceError(cause, line_at(text, branch.start()))


def _check_expressions(text: str, code: str, start: int, end: int) -> None:
    outer: list[int] = []
    chain = 0
    for link in _LINK.finditer(code, start, end):
        token = link[0]
        if token in "([{":
            chain += 1
            outer.append(chain)
            if len(outer) > MAX_BRACKETS:
                cause = f"brackets nest deeper than the limit of {MAX_BRACKETS}"
                raise UnreadableSourceError(cause, line_at(text, link.start()))
        elif token in ")]}":
            chain = outer.pop() if outer else 0
        elif token in ",;" or (token == "\n" and not outer):
            chain = outer[-1] if outer else 0
        elif token[-1] != "\n":
            chain += 1
            if chain > MAX_CHAIN:
                cause = f"an expression chains more than the limit of {MAX_CHAIN} operations"
                raise UnreadableSourceError(cause, line_at(text, link.start()))


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    """Call `work` on a thread whose stack holds any tree within the limits."""
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    recursion_limit = sys.getrecursionlimit()
    stack_size = threading.stack_size(_STACK_BYTES // (4 if sys.platform == "win32" else 1))
    sys.setrecursionlimit(max(recursion_limit, _RECURSION_LIMIT))
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
    finally:
        threading.stack_size(stack_size)
    thread.join()
    sys.setrecursionlimit(recursion_limit)
    if errors:
        raise errors[0]
    return results[0]
