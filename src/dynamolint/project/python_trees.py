"""Python's own trees, for the readers that can do without a file that does not parse."""

import ast
import warnings


def tree_or_empty(text: str) -> ast.Module:
    """Return the tree of some code, or that of an empty module if Python refuses the code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
