"""An option as edits to the text at a compile site."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import libcst as cst

from dynamolint.analysis.domain.observations import SiteVisit
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.api.fixes.scopes import scopes_of
from dynamolint.engine.plan.options import Option
from dynamolint.engine.report import Edit
from dynamolint.project.trees import dotted_name, walk

_TAKING_ARGUMENTS = ("torch.compile", "Module.compile")
_COMMENTS = re.compile(r"(?:\s*#[^\n]*\n)+\s*(?=\)\Z)")
_STATEMENTS = (cst.SimpleStatementLine, cst.BaseCompoundStatement)
# A flag does not belong in the body of one of these, so it goes before the whole statement.
_STAYED_OUT_OF = (cst.ClassDef, cst.For, cst.While)


def is_editable(visit: SiteVisit) -> bool:
    return visit.label != "entry point" and ".ipynb" not in visit.place.path


class SiteText:
    """The code of one compile site."""

    def __init__(self, syntax: Syntax, visit: SiteVisit) -> None:
        self.path = Path(visit.place.path)
        self._syntax, self._scopes, self._label = syntax, scopes_of(syntax), visit.label
        self._span = syntax.positions.span
        found = (node for node in walk(syntax.tree) if self._span(node) == visit.place[1:])
        nodes = [node for node in found if isinstance(node, cst.BaseExpression | cst.Decorator)]
        node = nodes[-1] if nodes else None
        self._node = node.decorator if isinstance(node, cst.Decorator) else node

    @property
    def function(self) -> cst.CSTNode | None:
        """The function that it is in. Sites that share one mostly need a flag only once."""
        around = self._scopes.ancestors(self._node) if self._node else ()
        return next((one for one in around if self._is_in_body(one, cst.FunctionDef)), None)

    def _is_in_body(self, holder: cst.CSTNode, kind: type | tuple[type, ...]) -> bool:
        assert self._node is not None
        body = getattr(holder, "body", None)
        return isinstance(holder, kind) and self._scopes.is_inside(self._node, body)

    def replacing(self, node: cst.CSTNode, text: str) -> Edit:
        line, column, end_line, end_column = self._span(node)
        return Edit(line=line, column=column, end_line=end_line, end_column=end_column, text=text)

    def edits_for(self, option: Option) -> list[Edit]:
        """Return none where the option cannot be written with certainty."""
        if option.argument is None:
            return self._setting(option)
        keyword, old, new = option.argument
        given = self._keywords().get(keyword)
        return [self.replacing(given, new)] if given and dotted_name(given) == old else []

    def _compile_call(self) -> cst.Call | None:
        """Return the call that has the options, also for `torch.compile(...)(model)`."""
        node = self._node if self._label in _TAKING_ARGUMENTS else None
        if isinstance(node, cst.Call) and isinstance(node.func, cst.Call):
            node = node.func
        return node if isinstance(node, cst.Call) else None

    def _keywords(self) -> dict[str, cst.BaseExpression]:
        call = self._compile_call()
        return {one.keyword.value: one.value for one in (call.args if call else ()) if one.keyword}

    def passing(self, keyword: str, value: str) -> list[Edit]:
        if call := self._compile_call():
            return self.with_keyword(call, keyword, value)
        is_bare = self._node and isinstance(self._scopes.parent(self._node), cst.Decorator)
        if self._node and is_bare and self._label in _TAKING_ARGUMENTS:
            return [self.replacing(self._node, f"{self._text(self._node)}({keyword}={value})")]
        return []

    def with_keyword(self, call: cst.Call, keyword: str, value: str) -> list[Edit]:
        """Return the edits that give any call of this file an argument."""
        for given in call.args:
            if dotted_name(given.keyword) == keyword:
                return [self.replacing(given.value, value)]
        # It goes before the closing bracket, where a comma may or may not be already.
        line, column = self._span(call)[2:]
        inside = _COMMENTS.sub("", self._text(call))[:-1].rstrip()
        text = f"{'' if inside.endswith(('(', ',')) else ', '}{keyword}={value}"
        return [Edit(line=line, column=column - 1, end_line=line, end_column=column - 1, text=text)]

    def _text(self, node: cst.CSTNode) -> str:
        return self._syntax.positions.text(node)

    def calls(self) -> list[cst.Call]:
        return [node for node in walk(self._syntax.tree) if isinstance(node, cst.Call)]

    def compiling_blocks(self, lists: Sequence[str]) -> tuple[str, list[Edit]] | None:
        """Return the loop that compiles these lists of blocks in place of the whole, and edits."""
        call = self._compile_call()
        line = self._scopes.parent(self._scopes.parent(call) or call) if call else None
        if call is not self._node or not isinstance(line, cst.SimpleStatementLine):
            return None
        assert call is not None
        in_place = self._label == "Module.compile"
        given = [one.value for one in call.args if not one.keyword]
        model = getattr(call.func, "value", None) if in_place else next(iter(given), None)
        if model is None or len(line.body) > 1 or any(one.star for one in call.args):
            return None
        name = dotted_name(model)
        options = ", ".join(f"{k}={self._text(v)}" for k, v in self._keywords().items())
        paths = [".".join(filter(None, (name or "model", path))) for path in lists]
        blocks = paths[0] if len(paths) == 1 else f"[{', '.join(f'*{one}' for one in paths)}]"
        loop = f"for block in {blocks}: block.compile({options})"
        # The trial's names must not meet the program's own.
        tried = [f"_whole = ({self._text(model)})"]
        for path in lists:
            tried.append(f"for _block in {f'_whole.{path}'.rstrip('.')}: _block.compile({options})")
        start, indent = self._span(line), self._indent(line)
        rest = self._text(line.body[0]).replace(self._text(call), "_whole")
        edit = self.replacing(line.body[0], f"\n{indent}".join([*tried, rest]))
        return (loop, [edit]) if start.column == len(indent) + 1 else None

    def _indent(self, statement: cst.CSTNode) -> str:
        line = self._syntax.positions.lines[self._first_line(statement) - 1]
        return line[: len(line) - len(line.lstrip())].rpartition("\f")[2]

    def _first_line(self, statement: cst.CSTNode) -> int:
        """The span of a decorator starts at its expression, which may be on a later line."""
        decorators = getattr(statement, "decorators", ())
        number = self._span(decorators[0] if decorators else statement).line
        while decorators and not self._syntax.positions.lines[number - 1].lstrip().startswith("@"):
            number -= 1
        return number

    def _statement(self) -> cst.CSTNode | None:
        """Return the statement before which a flag takes effect for this site."""
        found = None
        for holder in self._scopes.ancestors(self._node) if self._node else ():
            if self._is_in_body(holder, cst.FunctionDef) and found is not None:
                break
            is_listed = isinstance(self._scopes.parent(holder), cst.IndentedBlock | cst.Module)
            is_wanted = found is None or self._is_in_body(holder, _STAYED_OUT_OF)
            if isinstance(holder, _STATEMENTS) and is_listed and is_wanted:
                found = holder
        return found

    def _setting(self, option: Option) -> list[Edit]:
        statement = self._statement()
        if statement is None:
            return []
        spelling, lines = {}, []
        for module in option.modules:
            if name := self._name_of(module, statement):
                spelling[module] = name
            elif any(map(self._is_variable, self._scopes.variables[module])):
                return []
            else:
                lines.append(f"import {module}")
        if self._is_rebound(option.additions):
            return []
        line, indent = self._line_above_comments(statement), self._indent(statement)
        text = "".join(f"{indent}{one}\n" for one in (*lines, *option.statements(spelling)))
        return [Edit(line=line, column=1, end_line=line, end_column=1, text=text)]

    def _is_variable(self, name: cst.Name) -> bool:
        """The module of a `from` import is none."""
        is_imported = any(isinstance(up, cst.ImportFrom) for up in self._scopes.ancestors(name))
        return not is_imported or self._scopes.binder(name) is not None

    def _is_rebound(self, additions: Mapping[str, Sequence[str]]) -> bool:
        """Whether the file has its own `print`, say."""
        names = [name for functions in additions.values() for name in functions if "." not in name]
        return any(map(self._scopes.binder, (u for n in names for u in self._scopes.variables[n])))

    def _line_above_comments(self, statement: cst.CSTNode) -> int:
        """A comment stays with the statement that it is about."""
        lines, number = self._syntax.positions.lines, self._first_line(statement)
        block, start = self._scopes.parent(statement), f"{self._indent(statement)}#"
        before = [one for one in getattr(block, "body", ()) if self._span(one).end_line < number]
        floor = (
            self._span(before[-1]).end_line if before else number if self.function is None else 0
        )
        while number - 1 > floor and lines[number - 2].startswith(start):
            number -= 1
        return number

    def _name_of(self, module: str, statement: cst.CSTNode) -> str | None:
        """Return a name that surely stands for a top-level module just before a statement."""
        for name, uses in self._scopes.variables.items():
            targets = [use for use in uses if self._scopes.binder(use)]
            if targets and all(self._scopes.qualified(one) == module for one in targets):
                seen = [one for one in targets if self._is_in_scope(one, statement)]
                inner = [one for one in seen if self._scopes.scope(one) is not self._syntax.tree]
                if any(self._has_run(one, statement) for one in inner or seen):
                    return name
        return None

    def _is_in_scope(self, target: cst.Name, statement: cst.CSTNode) -> bool:
        return self._scopes.is_inside(statement, self._scopes.scope(target))

    def _has_run(self, target: cst.Name, statement: cst.CSTNode) -> bool:
        """An import under `try` or `if` counts only if the site itself needs that name."""
        above = self._scopes.ancestors(target)
        line = next(
            one
            for one in above
            if isinstance(one, cst.SimpleStatementLine | cst.SimpleStatementSuite)
        )
        is_sure = self._scopes.is_inside(statement, self._scopes.parent(line))
        assert self._node is not None
        is_needed = any(dotted_name(part) == target.value for part in walk(self._node))
        return self._scopes.is_before(target, statement) and (is_sure or is_needed)
