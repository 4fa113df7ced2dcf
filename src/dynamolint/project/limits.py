"""Refusing source that would overflow the stack, and room for all the rest."""

import gc
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.text import code_only, line_at, strings_and_comments

MAX_BRACKETS = 200
MAX_CHAIN = 1000

_STACK_BYTES = 512 * 1024 * 1024
_RECURSION_LIMIT = 60_000
_FRAME_SLOTS = 2**17

# Each of these adds at most one level to the tree. A lambda's commas do not end a chain.
_LINK = re.compile(
    r"""[(\[{)\]},;\n"]|\\\n|[-+~.@%&|^]|\*\*?|//?|<<|>>"""
    r"|\b(?:and|or|not|if|for|await|lambda\b[^:()\[\]{}]*+)\b"
)
_STATEMENT = re.compile(r"\n[ \t]*+(?:def |return |raise |elif |[\w.]++ = )")
_ELIF = re.compile(r"^([ \t\f]*)(el)?if\b", re.MULTILINE)
_FORMAT_PREFIX = re.compile(r"[ft]r?$", re.IGNORECASE)

_Result = TypeVar("_Result")


def check_limits(text: str, *, is_valid: bool) -> None:
    """Raise if the source nests too deeply. If Python has parsed it, only long statements can."""
    # Only LibCST's parser nests adjacent strings.
    code = code_only(text).replace('"', " ") if is_valid else code_only(text)
    cuts = [0, *(cut.start() for cut in _STATEMENT.finditer(code) if is_valid), len(code)]
    for start, end in pairwise(cuts):
        if not is_valid or (end - start > MAX_CHAIN and _is_long(code[start:end])):
            _check_expressions(text, code, start, end)
    for literal in () if is_valid else strings_and_comments(text):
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


def _is_long(code: str) -> bool:
    return len(code) - code.count(" ") > MAX_CHAIN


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


@contextmanager
def collector_paused() -> Iterator[None]:
    """Trees and results have no cycles, and the collector would scan them again and again."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    """Call `work` on a thread whose stack holds any tree within the limits."""
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    # CPython maps memory for frames in small chunks, and unmaps each as soon as it is left. A frame
    # this large gets one chunk with as much room again, which saves a tenth of a deep walk's time.
    run.__code__ = run.__code__.replace(co_stacksize=_FRAME_SLOTS)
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
