"""Small questions about one node."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.project.trees import captures


def statements_of(suite: cst.BaseSuite | cst.Module) -> Iterator[cst.CSTNode]:
    """Yield the statements of a block, those that share a line one by one."""
    for statement in suite.body:
        if type(statement) is cst.SimpleStatementLine:
            yield from statement.body
        else:
            yield statement


def root_name(node: cst.CSTNode) -> cst.Name | None:
    """Return `a` for `a.b[0].c()`."""
    while isinstance(node, cst.Attribute | cst.Subscript | cst.Call):
        node = node.func if isinstance(node, cst.Call) else node.value
    return node if isinstance(node, cst.Name) else None


ONE_TARGET = (cst.AnnAssign, cst.AugAssign, cst.For, cst.NamedExpr)


def assigned_targets(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Yield the names, attributes and items that this one node assigns to."""
    pending: list[cst.CSTNode] = []
    if type(node) is cst.Assign:
        pending = [assigned.target for assigned in node.targets]
    elif type(node) in ONE_TARGET:
        pending = [node.target]  # type: ignore[attr-defined]
    elif type(node) is cst.With:
        pending = [item.asname.name for item in node.items if item.asname]
    elif type(node) is cst.MatchCase:
        pending = [*captures(node.pattern)]
    for target in pending:
        if isinstance(target, cst.Tuple | cst.List):
            pending += [element.value for element in target.elements]
        else:
            yield target
