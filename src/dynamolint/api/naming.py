"""The user's own words for the parts of an expression, for a finding's help."""

from __future__ import annotations

import libcst as cst

from dynamolint.project.trees import dotted_name


def owner_name(node: cst.CSTNode | None) -> str | None:
    """Return `a.b` for `a.b.c`, `a.b[0]` or `a.b.c()`, or None if the owner has no plain name."""
    member = node.func if isinstance(node, cst.Call) else node
    return dotted_name(member.value) if isinstance(member, cst.Attribute | cst.Subscript) else None


def argument_name(node: cst.CSTNode | None, position: int = 0) -> str | None:
    """Return the plain name that a call has as its argument at this position, if it has one."""
    given = node.args[position : position + 1] if isinstance(node, cst.Call) else ()
    return dotted_name(given[0].value) if given and not given[0].star else None


def ticked(name: str | None, otherwise: str) -> str:
    """Return a name in backticks, or other words where there is none."""
    return f"`{name}`" if name else otherwise
