"""The arms of a branch that may run even where they are not chosen."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.domain.joins import number_kind
from dynamolint.api.fixes.editor import CannotFixError, require
from dynamolint.api.fixes.expressions import Expressions, Operation
from dynamolint.project.trees import dotted_name, walk

# Half precision holds no more, and zero times an infinite factor is NaN in the gradient.
_LARGEST_FACTOR = 1e4
# These hand a gradient of zero on as zero, whatever the values are.
_GENTLE = frozenset(
    {"clamp", "clip", "clamp_min", "clamp_max", "relu", "neg", "abs", "nan_to_num", "clone"}
    | {"sum", "mean", "max", "min", "amax", "amin"}
)
_MAKING_FLOATS = frozenset(
    {"sigmoid", "tanh", "exp", "log", "log1p", "sqrt", "rsqrt", "sin", "cos", "gelu", "silu"}
    | {"softplus"}
)
_NORMALISING = frozenset({"softmax", "log_softmax", "normalize"})
_REDUCTIONS = frozenset({"sum", "mean", "max", "min", "amax", "amin", "norm", "std", "var"})
_NEEDING_FLOATS = _MAKING_FLOATS | _NORMALISING | {"mean", "norm", "std", "var"}
POINTWISE = (_GENTLE - _REDUCTIONS) | _MAKING_FLOATS


class Arm(NamedTuple):
    """An expression that changes nothing, and raises for no value of its tensors."""

    tensors: tuple[cst.Name, ...] = ()
    """Its variables that are tensors."""
    is_whole: bool = False
    """It has their shape. Otherwise it is a number, or a reduction that broadcasts to that."""
    has_float: bool = False
    needs_floats: bool = False
    is_gentle: bool = True
    """Where it is not chosen, its gradient is zero and never NaN."""
    is_simple: bool = True
    """It is made of literals and plain arithmetic, which every dtype of numbers takes."""


def _joined(parts: Iterable[Arm]) -> Arm:
    arms = list(parts)
    return Arm(
        tuple(name for arm in arms for name in arm.tensors),
        any(arm.is_whole for arm in arms),
        any(arm.has_float for arm in arms),
        any(arm.needs_floats for arm in arms),
        all(arm.is_gentle for arm in arms),
        all(arm.is_simple for arm in arms),
    )


class Arms:
    """Reads the arms of one branch."""

    def __init__(
        self, expressions: Expressions, branch: cst.CSTNode, *, follows_measures: bool
    ) -> None:
        self._branch = branch
        self._follows_measures = follows_measures
        self._expressions, self._editor = expressions, expressions.editor
        self._numbers: dict[str, Arm] = {}
        self.measures: dict[str, tuple[cst.CSTNode, Arm]] = {}
        """The variables that hold a reduction of a tensor, each with its expression."""

    def define(self, statement: cst.CSTNode) -> None:
        """Take in a statement that names a number for the rest of an arm."""
        require(self._expressions.is_local_to(statement, self._branch))
        assert isinstance(statement, cst.Assign)
        name, number = statement.targets[0].target, self._option(statement.value)
        assert isinstance(name, cst.Name)
        # Both arms now run, and so must not read what the other one sets.
        reads = self._editor.scopes.reads(name)
        arm = self._block_of(statement)
        inside = (read for read in reads if self._editor.scopes.is_inside(read, self._branch))
        require(all(self._editor.scopes.is_inside(read, arm) for read in inside))
        self._numbers[name.value] = number

    def _block_of(self, node: cst.CSTNode) -> cst.CSTNode | None:
        holders = self._editor.scopes.ancestors(node)
        return next((one for one in holders if isinstance(one, cst.BaseSuite)), None)

    def read(self, node: cst.CSTNode) -> Arm:
        """Return what an expression is, or give up the fix."""
        match node:
            case cst.Integer() | cst.Float():
                require(abs(node.evaluated_value) < _LARGEST_FACTOR)
                return Arm(has_float=isinstance(node, cst.Float))
            case cst.Name(value=name) if name in self._numbers:
                return self._numbers[name]._replace(is_simple=False)
            case cst.Name() if self._expressions.is_tensor(node):
                measure = self._measure(node) if self._follows_measures else None
                return measure or Arm((node,), is_whole=True)
            case cst.UnaryOperation(operator=cst.Minus()):
                return self.read(node.expression)
            case cst.BinaryOperation():
                return self._arithmetic(node)
            case cst.IfExp():
                return self._setting(node)
            case cst.Call() if operation := self._expressions.operation(node):
                return self._operation(operation)
        return self._number(node)

    def _number(self, node: cst.CSTNode) -> Arm:
        match node:
            case cst.Attribute(
                value=cst.Call(args=[cst.Arg(cst.Attribute(attr=cst.Name("dtype")))]) as limits
            ):
                require(self._expressions.callee(limits) == "torch.finfo")
                require(dotted_name(limits.args[0].value))
                return Arm(has_float=True, needs_floats=True, is_simple=False)
        kind = number_kind(self._expressions.value(node))
        require(kind and dotted_name(node))
        # An attribute is always also an unknown, which counts as a tensor.
        allowed = {"int", "float", "number", "tensor"}
        require(self._editor.kinds(node) <= allowed)
        return Arm(has_float=kind == "float", is_simple=False)

    def _measure(self, name: cst.Name) -> Arm | None:
        """A variable that holds a reduction, such as a norm, stands for how that was computed."""
        scopes = self._editor.scopes
        made = [scopes.binder(one) for one in scopes.reaching(name)]
        statement = made[0] if len(made) == 1 else None
        if not isinstance(statement, cst.Assign) or not isinstance(
            statement.targets[0].target, cst.Name
        ):
            return None
        try:
            arm = Arms(self._expressions, self._branch, follows_measures=False).read(
                statement.value
            )
        except CannotFixError:
            return None
        if arm.is_whole or not arm.tensors:
            return None
        # It is computed again, so the mode of autograd and all that it reads must be as they were.
        require(self._block_of(statement) is self._block_of(self._branch))
        for read in self._expressions.variables_in(statement.value):
            require(
                not any(
                    scopes.is_before(statement, one) and scopes.is_before(one, self._branch)
                    for one in scopes.bindings(read)
                )
            )
            require(read.value != name.value and not scopes.is_changed_in_place(read.value))
        require(not scopes.is_changed_in_place(name.value))
        self.measures[name.value] = (statement.value, arm)
        return arm._replace(tensors=(*arm.tensors, name), is_gentle=False)

    def _arithmetic(self, node: cst.BinaryOperation) -> Arm:
        left, right = self.read(node.left), self.read(node.right)
        both = _joined((left, right))
        match node.operator:
            case cst.Add() | cst.Subtract():
                return both
            case cst.Multiply() if not (left.tensors and right.tensors):
                return both
            case cst.Divide() if isinstance(node.right, cst.Integer | cst.Float):
                require(node.right.evaluated_value > 1 / _LARGEST_FACTOR)
                return both._replace(has_float=True)
            case cst.Multiply() | cst.Divide() | cst.Power() if both.tensors:
                return both._replace(needs_floats=True, is_gentle=False, is_simple=False)
        raise CannotFixError

    def _setting(self, node: cst.IfExp) -> Arm:
        """A choice inside an arm is none of the data's if it only compares plain variables."""
        parts = list(walk(node.test))
        require(
            not any(isinstance(part, cst.Call | cst.Subscript | cst.NamedExpr) for part in parts)
        )
        require(not any(map(self._expressions.is_tensor, parts)))
        one, other = self.read(node.body), self.read(node.orelse)
        require(one.is_whole == other.is_whole and one.has_float == other.has_float)
        return _joined((one, other))._replace(is_simple=False)

    def _option(self, node: cst.CSTNode) -> Arm:
        """Return a number that is no factor, and so may be large."""
        match node:
            case cst.Integer() | cst.Float():
                return Arm(has_float=isinstance(node, cst.Float))
            case cst.Name("None" | "True" | "False"):
                return Arm()
            case cst.UnaryOperation(operator=cst.Minus()):
                return self._option(node.expression)
        arm = self.read(node)
        require(not arm.tensors)
        return arm

    def _operation(self, operation: Operation) -> Arm:
        verb, subject = operation.verb, self.read(operation.subject)
        keywords = {dotted_name(one.keyword): dotted_name(one.value) for one in operation.options}
        require(subject.tensors and not keywords.keys() & {"inplace", "out"})
        if verb in _REDUCTIONS:
            is_kept = keywords.get("keepdim") == "True" and verb not in ("min", "max")
            require(subject.is_whole and (is_kept or not keywords))
        else:
            require(verb in POINTWISE or (verb in _NORMALISING and subject.is_whole))
            require(not keywords or verb not in ("relu", "silu"))  # which is `inplace`
        arm = _joined((subject, *(self._option(one.value) for one in operation.options)))
        return arm._replace(
            is_whole=arm.is_whole and verb not in _REDUCTIONS,
            needs_floats=arm.needs_floats or verb in _NEEDING_FLOATS,
            is_gentle=arm.is_gentle and verb in _GENTLE,
            is_simple=False,
        )
