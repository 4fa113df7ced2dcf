"""LibCST trees made from Python's own, for a fraction of the time and memory of LibCST's parser.

They are the trees of that parser without comments, layout and needless parentheses. The body of a
function is made when it is first read.
"""

import ast
from collections.abc import Mapping, Sequence

import libcst as cst

from dynamolint.project.lifting import definitions, expressions, literals, patterns, statements
from dynamolint.project.lifting.lifter import Extent, Lifter, parse_by_python

__all__ = ["Extent", "lift_module", "parse_by_python"]

_LIFTS = definitions.LIFTS | expressions.LIFTS | literals.LIFTS | patterns.LIFTS | statements.LIFTS


def lift_module(node: ast.Module, lines: Sequence[str]) -> tuple[cst.Module, Mapping[int, Extent]]:
    """Return the tree, and the extents of its nodes by their ids, which grow as bodies are read."""
    lifter = Lifter(lines, _LIFTS)
    return statements.module(lifter, node), lifter.extents
