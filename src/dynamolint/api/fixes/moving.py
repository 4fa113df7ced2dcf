"""Fixes that take whole lines out of a function."""

from __future__ import annotations

import textwrap

import libcst as cst

from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.syntax.nodes import root_name, statements_of
from dynamolint.analysis.syntax.places import Place
from dynamolint.analysis.syntax.sources import Site
from dynamolint.api.fixes.editor import require
from dynamolint.api.fixes.scopes import scopes_of
from dynamolint.project.text import strings_and_comments


def remove_statement(statement: Site, title: str) -> Rewrite:
    """Delete a simple statement. A comment after it stays."""
    scopes, at = scopes_of(statement.source.syntax), statement.place
    lines = statement.source.syntax.positions.lines
    require("#" not in "".join(lines[at.line - 1 : at.end_line - 1]))
    line = scopes.parent(statement.node)
    block = scopes.parent(line) if isinstance(line, cst.SimpleStatementLine) else None
    is_alone = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
    has_comment = bool(lines[at.end_line - 1][at.end_column - 1 :].strip())
    if is_alone and not has_comment and _has_company(block):
        return Rewrite(title, False, ((_whole(at, at.line), ""),), "2.0")
    return Rewrite(title, False, ((at, "pass"),), "2.0")


def move_to_top(definition: Site, title: str) -> Rewrite:
    """Put a definition above the top-level statement that it is in."""
    scopes, at = scopes_of(definition.source.syntax), definition.place
    require(_has_company(scopes.parent(definition.node)))
    first = _first_line(definition)
    old = "\n".join(definition.source.syntax.positions.lines[first - 1 : at.end_line])
    new = textwrap.dedent(old)
    require(not new[:1].isspace() and _keeps_its_strings(old))
    *_, top, _ = definition.node, *scopes.ancestors(definition.node)
    above = _first_line(Site(definition.source, top))
    edits = (Place(at.path, above, 1, above, 1), f"{new}\n\n\n"), (_whole(at, first), "")
    return Rewrite(title, False, edits, "2.0")


def compute_at_top(call: Site, name: str, title: str) -> Rewrite:
    """Replace a call without arguments by a global, which is set above the first definition."""
    syntax, at = call.source.syntax, call.place
    scopes, text = scopes_of(syntax), syntax.positions.text(call.node)
    first = next(
        (s for s in syntax.tree.body if isinstance(s, cst.FunctionDef | cst.ClassDef)), None
    )
    root = root_name(call.node)
    require(first and root and "\n" not in text and not scopes.variables[name])
    assert first is not None
    assert root is not None
    imports = scopes.bindings(root)
    require(all(scopes.scope(one) is syntax.tree for one in imports))
    # An import in a line of the module's own has run by then, whatever else holds.
    lines = (list(scopes.ancestors(one))[-2] for one in imports if scopes.is_before(one, first))
    require(any(isinstance(line, cst.SimpleStatementLine) for line in lines))
    require(not scopes.is_before(call.node, first))
    above = _first_line(Site(call.source, first))
    edits = (Place(at.path, above, 1, above, 1), f"{name} = {text}\n\n\n"), (at, name)
    return Rewrite(title, False, edits, "2.0")


def _has_company(block: cst.CSTNode | None) -> bool:
    """Whether a block has another statement. A string that came first would be its docstring."""
    parts = list(statements_of(block)) if isinstance(block, cst.IndentedBlock) else []
    return len(parts) > 1 and not isinstance(getattr(parts[1], "value", None), cst.BaseString)


def _whole(at: Place, first_line: int) -> Place:
    return Place(at.path, first_line, 1, at.end_line + 1, 1)


def _first_line(statement: Site) -> int:
    """Return the line at which a statement begins, with its decorators and the comments above."""
    first = next(iter(getattr(statement.node, "decorators", ())), statement.node)
    lines, number = (
        statement.source.syntax.positions.lines,
        Site(statement.source, first).place.line,
    )
    while number > 3 and lines[number - 2].lstrip().startswith("#"):  # not the file's encoding
        require(
            not any(mark in lines[number - 2] for mark in ('"""', "'''"))
        )  # the end of a string
        number -= 1
    return number


def _keeps_its_strings(code: str) -> bool:
    """Taking indentation away changes a string of several lines, which only a docstring bears."""
    return all(
        "\n" not in found[0] or code[: found.start()].rstrip().endswith(":")
        for found in strings_and_comments(code)
    )
