"""Turning text into a LibCST tree.

Python's parser is many times faster than LibCST's, which is left the syntax that is newer than
the interpreter.
"""

import ast
import symtable
import warnings

import libcst as cst

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.lifting import lift_module, parse_by_python
from dynamolint.project.limits import check_limits
from dynamolint.project.positions import LiftedPositions, ParsedPositions, Positions


def parse(text: str) -> tuple[cst.Module, Positions]:
    tree, lines = _tree_of_either_parser(text), text.split("\n")
    if isinstance(tree, cst.Module):
        return tree, ParsedPositions(lines, tree)
    lifted, extents = lift_module(tree, lines)
    return lifted, LiftedPositions(lines, extents)


def check_syntax(text: str) -> None:
    """Raise as `parse` does. A symbol table shows that text is valid, for less than a tree."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(text, "", "exec")
    except (SyntaxError, MemoryError, RecursionError, ValueError):
        _tree_of_either_parser(text)
    else:
        check_limits(text, is_valid=True)


def _tree_of_either_parser(text: str) -> ast.Module | cst.Module:
    try:
        tree = parse_by_python(text)
    except SyntaxError as error:
        refusal = error
    except (MemoryError, RecursionError, ValueError):
        refusal = SyntaxError("the code is nested too deeply")
    else:
        check_limits(text, is_valid=True)
        return tree
    check_limits(text, is_valid=False)
    return _tree_of_libcst(text, refusal)


def _tree_of_libcst(text: str, own: SyntaxError) -> cst.Module:
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        # Python says it better, but it also stops at syntax that is only newer than itself.
        if error.raw_line <= 1 or _is_near(own, error.raw_line):
            cause = f"syntax error: {own.msg}"
            raise UnreadableSourceError(cause, own.lineno or 1, own.offset or 1) from None
        cause = f"syntax error: {error.message.splitlines()[0].partition(': expected')[0]}"
        raise UnreadableSourceError(cause, error.raw_line, error.raw_column + 1) from None
    except (cst.CSTValidationError, SyntaxError) as error:
        raise UnreadableSourceError(f"syntax error: {error}", own.lineno or 1) from None


def _is_near(error: SyntaxError, line: int) -> bool:
    return "never closed" in error.msg or abs((error.lineno or 1) - line) <= 3
