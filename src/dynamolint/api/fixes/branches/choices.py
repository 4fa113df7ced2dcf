"""A branch whose arms are cheap and pure, rewritten as `torch.where`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.api.fixes.branches.arms import Arm, Arms
from dynamolint.api.fixes.branches.conditions import Condition, Conditions, OfData, split
from dynamolint.api.fixes.editor import CannotFixError, Editor, Span, require
from dynamolint.api.fixes.expressions import Expressions
from dynamolint.project.trees import dotted_name, walk


class _Side(NamedTuple):
    before: list[cst.CSTNode]
    """The statements that lead up to the value."""
    value: cst.CSTNode
    is_written: bool = True
    """Without an `else`, the second side is only the variable as it was."""


class _Branch(NamedTuple):
    span: Span
    start: str
    """What comes before the value, such as `return `."""
    sides: tuple[_Side, _Side]


def choose_in_graph(choice: cst.CSTNode, expressions: Expressions) -> Rewrite:
    """Rewrite an `if` or a conditional expression that gives one of two tensors."""
    require(isinstance(choice, cst.If | cst.IfExp))
    assert isinstance(choice, cst.If | cst.IfExp)
    return _Choice(choice, expressions).rewrite()


class _Choice:
    def __init__(self, choice: cst.If | cst.IfExp, expressions: Expressions) -> None:
        self._choice, self._expressions, self._editor = choice, expressions, expressions.editor
        self._conditions, self._branch = Conditions(expressions), _branch_of(choice, self._editor)
        read = (
            name for side in self._branch.sides for name in expressions.variables_in(side.value)
        )
        tensors = {name.value for name in read if expressions.is_tensor(name)}
        self._reader = Arms(expressions, choice, follows_measures=len(tensors) > 1)
        for statement in (one for side in self._branch.sides for one in side.before):
            self._reader.define(statement)
        self._arms = [self._reader.read(side.value) for side in self._branch.sides]
        self._changes = dict.fromkeys(self._changes_of_values())

    def _tensors(self) -> dict[str, cst.Name]:
        names = (name for arm in reversed(self._arms) for name in arm.tensors)
        return {name.value: name for name in names if name.value not in self._reader.measures}

    def _changes_of_values(self) -> Iterator[str]:
        """Require that both arms have one shape and dtype, and yield what may yet differ."""
        editor, (first, second), tensors = self._editor, self._arms, self._tensors()
        require(first.is_whole and second.is_whole)
        operands = [editor.tensor(name) for name in tensors.values()]
        dtypes = {dtype for operand in operands for dtype in operand.dtypes}
        if len(tensors) > 1:
            shapes = {operand.shape for operand in operands}
            require(len(shapes) == 1 and None not in shapes and len(dtypes) == 1)
            yield "gives a tensor that is not chosen a gradient of zero"
        needs_floats = first.needs_floats or second.needs_floats
        may_promote = needs_floats or first.has_float != second.has_float
        require("bool" not in dtypes and not (may_promote and "int" in dtypes))
        if None in dtypes or not (first.is_simple and second.is_simple):
            yield f"computes both arms, and so needs {'floats' if needs_floats else 'numbers'}"
        if may_promote and not needs_floats and None in dtypes:
            yield "may promote an integer result to float"
        for side in self._branch.sides:
            if isinstance(side.value, cst.Name):
                # Whoever writes to the result would no longer write to the tensor itself.
                require(not editor.tensor(side.value).may_change)
                require(not editor.needs_identity(side.value))
                yield "gives a copy in place of the tensor itself"

    def rewrite(self) -> Rewrite:
        editor, (span, start, _) = self._editor, self._branch
        require(not any(isinstance(part, cst.NamedExpr) for part in walk(self._choice.test)))
        condition = self._conditions.read(self._choice.test)
        require(any(node is self._expressions.context.node for node in self._conditions.cured))
        require(not self._expressions.is_in_try)  # a test of several elements raises
        lines = list(self._lines(condition))
        if isinstance(self._choice, cst.IfExp) and len(lines) == 1:
            span, text = self._choice, lines[0].removeprefix(start)
        else:
            require(start)
            text = editor.statements(span, lines)
        listed = " and ".join({**self._changes, **self._conditions.changes})
        title = "choose with `torch.where`" + f", which {listed}" * bool(listed)
        return editor.rewrite(title, {span: text}, is_safe=not listed)

    def _lines(self, condition: Condition) -> Iterator[str]:
        """Yield the new statements. A test that Python can decide keeps its `if`."""
        first, second = self._branch.sides
        if parts := split(condition, needs_both=True):
            blocks = [list(self._lines(parts[1])), self._as_it_was(second)]
        elif parts := split(condition, needs_both=False):
            blocks = [self._as_it_was(first), list(self._lines(parts[1]))]
        else:
            yield from self._selection(self._conditions.as_one(condition))
            return
        for head, block in zip((f"if {parts[0].text}:", "else:"), blocks, strict=True):
            yield from [head] * bool(block)
            yield from (self._editor.indent_unit + line for line in block)

    def _as_it_was(self, side: _Side) -> list[str]:
        last = self._branch.start + self._expressions.on_a_line(side.value)
        return [*map(self._editor.text, side.before), last] if side.is_written else []

    def _selection(self, test: OfData) -> Iterator[str]:
        editor, sides = self._editor, self._branch.sides
        where, truth = f"{editor.module('torch')}.where", test.truth
        if not self._shares_device(test):
            self._changes["needs the test on the same device"] = None
        if not all(arm.is_gentle for arm in self._arms):
            name = self._unused("condition")
            yield f"{name} = {truth}"
            yield "# The arm that is not chosen must not put NaN into the gradient."
            truth = name
        texts = []
        for side, arm, is_true in zip(
            sides, self._arms, (not test.is_negated, test.is_negated), strict=True
        ):
            yield from map(editor.text, side.before)
            stand_ins = self._stand_ins(arm, "if" if is_true else "else")
            for name, stand_in in stand_ins.items():
                if name in self._reader.measures:
                    value = self._renamed(*self._reader.measures[name], stand_ins)
                else:
                    pair = (name, f"{name}.detach()")
                    value = f"{where}({truth}, {', '.join(pair if is_true else pair[::-1])})"
                yield f"{stand_in} = {value if value.isprintable() else f'({value})'}"
            texts.append(self._renamed(side.value, arm, stand_ins))
        written = ", ".join(reversed(texts) if test.is_negated else texts)
        yield f"{self._branch.start}{where}({truth}, {written})"

    def _renamed(self, node: cst.CSTNode, arm: Arm, names: dict[str, str]) -> str:
        own = (
            name
            for name in arm.tensors
            if name is node or self._editor.scopes.is_inside(name, node)
        )
        return self._editor.text(node, {name: names[name.value] for name in own if names})

    def _stand_ins(self, arm: Arm, suffix: str) -> dict[str, str]:
        names = () if arm.is_gentle else arm.tensors
        return {name.value: self._unused(f"{name.value}_{suffix}") for name in names}

    def _unused(self, stem: str) -> str:
        names = (stem + str(number) * (number > 1) for number in count(1))
        return next(name for name in names if not self._editor.scopes.variables.get(name))

    def _shares_device(self, test: OfData) -> bool:
        """Whether the test is computed from the one tensor, or all are on the default device."""
        editor, tensors = self._editor, self._tensors()
        read = (name for node in test.nodes for name in self._expressions.variables_in(node))
        variables = {name.value for name in read if editor.scopes.qualified(name) != "torch"}
        members = (
            part for node in test.nodes for part in walk(node) if isinstance(part, cst.Attribute)
        )
        is_moved = any(one.attr.value in ("to", "cuda", "cpu") for one in members)
        return (variables == tensors.keys() and not is_moved) or (
            test.is_on_default_device
            and all(editor.tensor(name).is_on_default_device for name in tensors.values())
        )


def _outcome(statement: cst.CSTNode | None) -> tuple[str, cst.CSTNode] | None:
    """Return the start of a statement that returns a value or names it, and that value."""
    match statement:
        case cst.Return(value=cst.BaseExpression() as value):
            return "return ", value
        case cst.Assign(targets=[cst.AssignTarget(cst.Name() as name)]):
            return f"{name.value} = ", statement.value
    return None


def _side_of(suite: cst.BaseSuite) -> tuple[str, _Side]:
    *before, last = statements_of(suite)
    outcome = _outcome(last)
    if outcome is None:
        raise CannotFixError
    return outcome[0], _Side(before, outcome[1])


def _branch_of(choice: cst.If | cst.IfExp, editor: Editor) -> _Branch:
    holder = editor.parent(choice)
    if isinstance(choice, cst.IfExp):
        start, _ = _outcome(holder) or ("", None)
        return _Branch(holder, start, (_Side([], choice.body), _Side([], choice.orelse)))
    require(not isinstance(choice.orelse, cst.If))
    start, first = _side_of(choice.body)
    if choice.orelse is not None:
        other, second = _side_of(choice.orelse.body)
        require(other == start)
        return _Branch(choice, start, (first, second))
    last = editor.parent(first.value)
    if isinstance(last, cst.Assign):
        # The variable keeps its value, so the arm must show that it has one, and of what shape.
        name = dotted_name(last.targets[0].target)
        kept = next(
            (
                one
                for one in editor.scopes.variables[name or ""]
                if editor.scopes.is_inside(one, first.value)
            ),
            None,
        )
        if kept is None:
            raise CannotFixError
        return _Branch(choice, start, (first, _Side([], kept, is_written=False)))
    require(isinstance(holder, cst.IndentedBlock))
    assert isinstance(holder, cst.IndentedBlock)
    after = next((b for a, b in pairwise(statements_of(holder)) if a is choice), None)
    if not isinstance(after, cst.Return) or after.value is None:
        raise CannotFixError
    return _Branch((choice, after), start, (first, _Side([], after.value)))
