"""Tests that compiled code can do without."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.joins import number_kind, surely
from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.api.fixes.branches.arms import POINTWISE
from dynamolint.api.fixes.branches.messages import only_reports
from dynamolint.api.fixes.editor import CannotFixError, require
from dynamolint.api.fixes.expressions import Expressions
from dynamolint.project.trees import dotted_name

_NOT_KEEPING_THE_RESULT = frozenset(
    {"clone", "cat", "stack", "matmul", "bmm", "linear", "sum", "mean", "gather", "masked_fill"}
    | {"zeros", "ones", "full", "zeros_like", "ones_like", "full_like", "new_zeros", "new_ones"}
)
_LOOKING = frozenset(
    {"shape", "size", "dim", "dtype", "device", "isnan", "isinf", "isfinite"}
    | {"eq", "ne", "lt", "le", "gt", "ge"}
)


def skip_report(statement: cst.CSTNode, expressions: Expressions) -> Rewrite:
    """Keep compiled code out of an `if` that only prints, logs or warns."""
    require(isinstance(statement, cst.If) and statement.orelse is None)
    assert isinstance(statement, cst.If)
    editor, test = expressions.editor, statement.test
    *before, last = statements_of(statement.body)
    require(only_reports(last, expressions) and not expressions.has_effect(test))
    require(
        all(
            only_reports(one, expressions) or expressions.is_local_to(one, statement)
            for one in before
        )
    )
    binds_loosely = isinstance(test, cst.IfExp) or isinstance(
        getattr(test, "operator", None), cst.Or
    )
    written = editor.operand(test) if binds_loosely else editor.text(test)
    guarded = f"not {editor.module('torch')}.compiler.is_compiling() and {written}"
    # The edit takes in the message, so that the fix for that is not applied as well.
    changes = {statement: editor.text(statement, {test: guarded})}
    title = "skip the test while compiling, which silences the message"
    return editor.rewrite(title, changes, is_safe=False, since="2.3")


def drop_guard(statement: cst.CSTNode, expressions: Expressions) -> Rewrite:
    """Remove an `if mask.any():` around writes that an empty mask makes void anyway."""
    require(isinstance(statement, cst.If) and statement.orelse is None)
    assert isinstance(statement, cst.If)
    editor, test, first = expressions.editor, statement.test, None
    if isinstance(test, cst.BooleanOperation) and isinstance(test.operator, cst.And):
        first, test = test.left, test.right
    node = expressions.context.node
    mask = _mask_tested(test, expressions)
    require(node is test or editor.scopes.is_inside(node, test))
    require(editor.scopes.is_inside(mask, node))  # a fault within the mask would stay
    require(not expressions.has_effect(mask) and editor.tensor(mask).dtypes <= {"bool", None})
    body = list(statements_of(statement.body))
    require(all(_Masked(mask, statement, expressions).is_void(one) for one in body))
    lines = [editor.text(one) for one in body]
    if first is None:
        text = editor.statements(statement, lines)
    else:
        text = editor.text(statement, {statement.test: editor.text(first)})
    title = "drop the test, after which the write also runs where it changes nothing"
    return editor.rewrite(title, {statement: text}, is_safe=False)


def _mask_tested(test: cst.CSTNode, expressions: Expressions) -> cst.CSTNode:
    """Return `mask` for a test that fails only if none of its elements is true."""
    match test:
        case cst.Comparison(
            comparisons=[cst.ComparisonTarget(cst.GreaterThan() | cst.NotEqual(), cst.Integer("0"))]
        ):
            return _mask_tested(test.left, expressions)
        case cst.Call(func=cst.Attribute(attr=cst.Name("item")) as method, args=[]):
            return _mask_tested(method.value, expressions)
        case cst.Call(args=[only]) if expressions.callee(test) in ("builtins.bool", "builtins.int"):
            return _mask_tested(only.value, expressions)
    operation = expressions.operation(test)
    if operation is None or operation.verb not in ("any", "sum") or operation.options:
        raise CannotFixError
    return operation.subject


class _Masked:
    """Tells the statements that do nothing under an empty mask."""

    def __init__(self, mask: cst.CSTNode, branch: cst.If, expressions: Expressions) -> None:
        self._branch = branch
        self._mask, self._expressions, self._editor = mask, expressions, expressions.editor

    def _is_mask(self, node: cst.CSTNode) -> bool:
        return self._editor.text(node) == self._editor.text(self._mask)

    def is_void(self, statement: cst.CSTNode) -> bool:
        match statement:
            case (
                cst.Assign(targets=[cst.AssignTarget(cst.Subscript() as target)])
                | cst.AugAssign(target=cst.Subscript() as target)
            ):
                is_void = self._is_selection(target) and self._fits_selection(statement.value)
                return is_void and self._is_writable(target.value)
            case cst.Assign(targets=[cst.AssignTarget(cst.Name() as name)]):
                filled = self._filled(statement.value, "masked_fill")
                return dotted_name(filled) == name.value and not self._editor.needs_identity(
                    statement.value
                )
            case cst.Expr():
                filled = self._filled(statement.value, "masked_fill_")
                return filled is not None and self._is_writable(filled)
        return False

    def _is_writable(self, name: cst.CSTNode) -> bool:
        """Even a write of nothing fails the backward pass of an operator that kept the tensor."""
        scopes = self._editor.scopes
        if not isinstance(name, cst.Name) or not (targets := scopes.reaching(name)):
            return False
        made = [scopes.binder(one) for one in targets]
        values = [one.value if isinstance(one, cst.Assign) else None for one in made]
        earlier = (
            read
            for target in targets
            for read in scopes.reads(target)
            if any(target is one for one in scopes.reaching(read))
            if not scopes.is_inside(read, self._branch)
            if scopes.is_before(read, name) or self._is_in_loop_without(target)
        )
        return all(map(self._is_not_kept, values)) and all(map(self._only_looks, earlier))

    def _is_in_loop_without(self, target: cst.Name) -> bool:
        scopes = self._editor.scopes
        loops = (up for up in scopes.ancestors(self._branch) if isinstance(up, cst.For | cst.While))
        return any(not scopes.is_inside(target, loop) for loop in loops)

    def _is_not_kept(self, value: cst.CSTNode | None) -> bool:
        """Whether it is a new tensor, which the operator that made it does not need again."""
        if isinstance(value, cst.BinaryOperation):
            return not isinstance(value.operator, cst.Power | cst.Divide) or isinstance(
                value.right, cst.BaseNumber
            )
        operation = self._expressions.operation(value) if value else None
        return operation is not None and operation.verb in _NOT_KEEPING_THE_RESULT

    def _only_looks(self, read: cst.Name) -> bool:
        holder = self._editor.parent(read)
        verb = holder.attr.value if isinstance(holder, cst.Attribute) else None
        if isinstance(holder, cst.Arg):
            verb = getattr(self._expressions.operation(self._editor.parent(holder)), "verb", None)
        return verb in _LOOKING or isinstance(holder, cst.Comparison | cst.ComparisonTarget)

    def _filled(self, node: cst.CSTNode, verb: str) -> cst.CSTNode | None:
        operation = self._expressions.operation(node)
        if operation is None or operation.verb != verb or len(operation.options) != 2:
            return None
        mask, filling = (one.value for one in operation.options)
        is_void = self._is_mask(mask) and self._is_number(filling)
        return operation.subject if is_void and self._is_there(operation.subject) else None

    def _is_there(self, node: cst.CSTNode) -> bool:
        """The test may be what keeps the write from a tensor that is not given."""
        self._editor.tensor(node)
        return self._expressions.is_tensor(node) and not self._expressions.has_effect(node)

    def _is_selection(self, node: cst.CSTNode) -> bool:
        match node:
            case cst.Subscript(slice=[cst.SubscriptElement(cst.Index(index))]):
                # As integers, the elements of an empty mask would select the first row.
                tensors = surely(self._expressions.value(self._mask), Tensor)
                is_boolean = bool(tensors) and all(one.dtype == "bool" for one in tensors)
                return is_boolean and self._is_mask(index) and self._is_there(node.value)
        return False

    def _is_number(self, node: cst.CSTNode) -> bool:
        match node:
            case cst.UnaryOperation(operator=cst.Minus()):
                return self._is_number(node.expression)
            case cst.Call(args=[cst.Arg(cst.SimpleString())]):
                return self._expressions.callee(node) == "builtins.float"
            case cst.Attribute(value=cst.Call() as limits):
                return self._expressions.callee(limits) in ("torch.finfo", "torch.iinfo")
            case cst.Integer() | cst.Float() | cst.Name("True" | "False"):
                return True
        is_constant = self._editor.scopes.qualified(node) in ("math.inf", "torch.inf", "torch.nan")
        return is_constant or number_kind(self._expressions.value(node)) is not None

    def _fits_selection(self, node: cst.CSTNode) -> bool:
        """Whether it is a number, or is computed element by element from such selections."""
        if self._is_number(node) or self._is_selection(node):
            return True
        if isinstance(node, cst.BinaryOperation):
            sides = (node.left, node.right)
            may_raise = all(map(self._is_number, sides)) or isinstance(
                node.operator, cst.MatrixMultiply
            )
            return not may_raise and all(map(self._fits_selection, sides))
        operation = self._expressions.operation(node)
        return (
            operation is not None
            and operation.verb in POINTWISE
            and all(
                map(
                    self._fits_selection,
                    (operation.subject, *(one.value for one in operation.options)),
                )
            )
        )
