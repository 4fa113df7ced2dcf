"""Turning text into a LibCST tree."""

import ast
import warnings

import libcst as cst

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.limits import check_limits


def parse(text: str, code: str) -> cst.Module:
    """Parse `text`, of which `code` is the part outside strings and comments."""
    check_limits(text, code)
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        own = _error_of_python(text)
        # Python says it better, but it also stops at syntax that is only newer than itself.
        if own is not None and (error.raw_line <= 1 or _is_near(own, error.raw_line)):
            cause = f"syntax error: {own.msg}"
            raise UnreadableSourceError(cause, own.lineno or 1, own.offset or 1) from None
        cause = f"syntax error: {error.message.splitlines()[0].partition(': expected')[0]}"
        raise UnreadableSourceError(cause, error.raw_line, error.raw_column + 1) from None
    except (cst.CSTValidationError, SyntaxError) as error:
        own = _error_of_python(text)
        raise UnreadableSourceError(f"syntax error: {error}", (own and own.lineno) or 1) from None


def check_syntax(text: str, code: str) -> None:
    """Raise as `parse` does, at a fraction of its cost for the files that this Python accepts."""
    check_limits(text, code)
    if _error_of_python(text) is not None:
        parse(text, code)


def _is_near(error: SyntaxError, line: int) -> bool:
    return "never closed" in error.msg or abs((error.lineno or 1) - line) <= 3


def _error_of_python(text: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        return error
    except (MemoryError, RecursionError, ValueError):
        return SyntaxError("the code is nested too deeply")
    return None
