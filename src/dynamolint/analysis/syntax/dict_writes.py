"""Whether some code may add to a dict, or only looks into it."""

from __future__ import annotations

from collections.abc import Collection

import libcst as cst

from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.project.trees import dotted_name, walk

_LOOKING = frozenset({"get", "keys", "values", "items", "copy"})
_ADDING = frozenset({"update", "setdefault", "append", "add", "extend", "insert", "__setitem__"})
_ONLY_READING = frozenset({"len", "sorted", "list", "set", "tuple", "dict", "isinstance", "str"})
_READERS = (cst.ComparisonTarget, cst.Comparison, cst.For, cst.CompFor, cst.If, cst.UnaryOperation)


def may_add_to(syntax: Syntax, statement: cst.CSTNode, names: Collection[str]) -> bool:
    """Whether a statement may add to a dict that has one of these names, or to one inside it."""
    parents = syntax.parents(statement)
    uses = [one for one in walk(statement) if type(one) is cst.Name]
    known, pending = set(names), [(name, False) for name in names]
    for name, is_item in pending:
        for use in (one for one in uses if one.value == name):
            holder = parents.get(id(use))
            start = holder if isinstance(holder, cst.Attribute) and holder.attr is use else use
            end = _last_item(start, parents)
            holder = parents.get(id(end))
            if isinstance(holder, cst.Assign | cst.AnnAssign) and holder.value is end:
                target = holder.targets[0].target if type(holder) is cst.Assign else holder.target  # type: ignore[union-attr]
                alias = (dotted_name(target) or "").rpartition(".")[2]
                if end is start and not is_item and type(target) is not cst.Name:
                    return True
                pending += [(alias, is_item or end is not start)] * (alias not in known)
                known.add(alias)
            elif _adds(end, parents, is_item=end is not start, is_alias=is_item):
                return True
    return False


def _last_item(node: cst.CSTNode, parents: dict[int, cst.CSTNode]) -> cst.CSTNode:
    """Return `table[a].get(b)` for its `table`."""
    while True:
        holder = parents.get(id(node))
        if isinstance(holder, cst.Subscript) and holder.value is node:
            node = holder
        elif isinstance(holder, cst.Attribute) and holder.attr.value == "get":
            node = parents[id(holder)]
        else:
            return node


def _adds(
    node: cst.CSTNode, parents: dict[int, cst.CSTNode], *, is_item: bool, is_alias: bool
) -> bool:
    match holder := parents.get(id(node)):
        case cst.AssignTarget() | cst.AnnAssign():
            return is_item
        case cst.AugAssign():
            return holder.target is node
        case cst.Attribute(attr=cst.Name(value=method)):
            return method in _ADDING or not (is_item or is_alias or method in _LOOKING)
        case cst.Arg():
            called = dotted_name(getattr(parents[id(holder)], "func", None))
            is_read = holder.keyword is node or holder.star or called in _ONLY_READING
            return not (is_item or is_alias or is_read)
    return not (is_item or is_alias or isinstance(holder, _READERS))
