"""A test, taken apart into what Python can decide while tracing and what only the graph can."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import libcst as cst

from dynamolint.analysis.domain.joins import number_kind, surely
from dynamolint.analysis.domain.tensors import Array
from dynamolint.api.fixes.editor import CannotFixError, require
from dynamolint.api.fixes.expressions import COMPARISONS, ORDERINGS, Expressions
from dynamolint.project.trees import dotted_name, walk

# `any` and `all` of these give a byte, and no truth value.
_BYTES = ("uint8", "ByteTensor", "byte")
# A Python number is exact or a double. In a tensor of these it may overflow or round.
_NARROW_INTEGERS = ("uint8", "int8", "int16")
_NARROW_FLOATS = ("half", "float16", "bfloat16")
_EXACT_IN_ANY_FLOAT = 256
_MIRRORED = str.maketrans("<>", "><")
_SIGNS = dict(zip(COMPARISONS, ("<", "<=", ">", ">=", "==", "!="), strict=True))
# These raise for no values of their operands, and not for an empty tensor either.
_ALWAYS_DEFINED = frozenset(
    {"any", "all", "sum", "mean", "norm", "abs", "isnan", "isinf", "isfinite", "bool", "float"}
    | {"eq", "ne", "lt", "le", "gt", "ge", "logical_not", "item", "int"}
)


@dataclass(frozen=True)
class Plain:
    """A test that stays with Python."""

    text: str
    opposite: str
    is_attribute: bool = False
    """It only reads a variable or an attribute, and so may be moved forward."""


@dataclass(frozen=True)
class OfData:
    """A test of a tensor with one element."""

    text: str
    operand: str
    """The text in a form that can take a method."""
    nodes: tuple[cst.CSTNode, ...]
    """What it is computed from."""
    is_negated: bool = False
    is_scalar: bool = False
    is_boolean: bool = False
    is_on_default_device: bool = False

    @property
    def truth(self) -> str:
        """A truth value without dimensions, which leaves `is_negated` to the caller."""
        cast, reshaped = ".bool()" * (not self.is_boolean), ".reshape(())" * (not self.is_scalar)
        return self.operand + cast + reshaped if cast or reshaped else self.text


@dataclass(frozen=True)
class Joined:
    """`and` or `or`."""

    left: Condition
    right: Condition
    needs_both: bool


Condition = Plain | OfData | Joined


class Conditions:
    """Reads one test, and notes which of its parts then no longer leave the graph."""

    def __init__(self, expressions: Expressions, *, converts: bool = False) -> None:
        """If it `converts`, a test may also be a Python or NumPy truth value for some callers."""
        self._converts = converts
        self._expressions, self._editor = expressions, expressions.editor
        self.cured: list[cst.CSTNode] = []
        self.changes: dict[str, None] = {}
        """What differs from the test as it was, in the words of a title."""

    def read(self, node: cst.CSTNode, *, is_negated: bool = False) -> Condition:
        """Return the condition under which a node is true, or false if it `is_negated`."""
        if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Not):
            return self.read(node.expression, is_negated=not is_negated)
        count = len(self.cured)
        found = self._joined(node, is_negated) or self._of_data(node, is_negated)
        if found is not None and len(self.cured) > count:
            return found
        opposite = f"not {self._editor.operand(node)}"
        plain = Plain(self._expressions.on_a_line(node), opposite, dotted_name(node) is not None)
        return _negated(plain) if is_negated else plain

    def _joined(self, node: cst.CSTNode, is_negated: bool) -> Condition | None:
        if not isinstance(node, cst.BooleanOperation):
            return None
        left, right = (self.read(side, is_negated=is_negated) for side in (node.left, node.right))
        if isinstance(right, Plain) and right.is_attribute and isinstance(left, OfData):
            require(not any(map(self._expressions.has_effect, left.nodes)))
            left, right = right, left
        return Joined(left, right, isinstance(node.operator, cst.And) != is_negated)

    def _of_data(self, node: cst.CSTNode, is_negated: bool) -> Condition | None:
        found = self._tensor(node) or self._compared(node) or self._called(node)
        if found is not None:
            self.cured.append(node)
        return _negated(found) if found and is_negated else found

    def _tensor(self, node: cst.CSTNode) -> OfData | None:
        editor, text = self._editor, self._expressions.on_a_line(node)
        if isinstance(node, cst.Comparison) and len(node.comparisons) > 1:
            return None
        if surely(self._expressions.value(node), Array):
            self.changes["makes a tensor of the NumPy value"] = None
            text = f"{editor.module('torch')}.as_tensor({text})"
            return OfData(text, text, (node,))
        if not self._expressions.is_tensor(node):
            return None
        try:
            known = editor.tensor(node)
        except CannotFixError:
            verb = getattr(self._expressions.operation(node), "verb", None)
            require(self._converts and (isinstance(node, cst.Comparison) or verb in ("any", "all")))
            text = f"{editor.module('torch')}.as_tensor({text})"
            return OfData(text, text, (node,))
        return OfData(
            text,
            editor.operand(node),
            (node,),
            is_scalar=known.is_scalar,
            is_boolean=known.dtypes == {"bool"} and not editor.caller_uses(*_BYTES),
            is_on_default_device=known.is_on_default_device,
        )

    def _read_from(self, node: cst.CSTNode) -> tuple[cst.CSTNode, str] | None:
        """Return the tensor in `t.item()`, `float(t)` or their kin, and the name of that call."""
        match node:
            case cst.Call(func=cst.Attribute(value=tensor, attr=cst.Name("item")), args=[]):
                verb = "item"
            case cst.Call(args=[cst.Arg(value=tensor, keyword=None, star="")]):
                verb = (self._expressions.callee(node) or "").removeprefix("builtins.")
            case _:
                return None
        is_read = verb in ("item", "bool", "int", "float") and self._expressions.is_tensor(tensor)
        return (tensor, verb) if is_read else None

    def _side(self, node: cst.CSTNode, *, is_ordered: bool) -> tuple[str, bool | None]:
        """Return one side of a comparison, and if it is a tensor, whether that is a scalar."""
        editor, read = self._editor, self._read_from(node)
        if read is not None:
            tensor, verb = read
            require(not editor.caller_uses(*_NARROW_INTEGERS))
            self.cured.append(node)
            self.changes["compares in the tensor's dtype"] = None
            cast = {"int": ".long()", "bool": ".bool()"}.get(verb, "")
            return editor.operand(tensor) + cast, editor.tensor(tensor).is_scalar
        if self._expressions.is_tensor(node):
            return editor.operand(node), editor.tensor(node).is_scalar
        # Only a number can be ordered with one, but anything can be unequal to it.
        is_number = number_kind(self._expressions.value(node)) is not None
        require(is_ordered or is_number or editor.kinds(node) <= {"int", "float"})
        return editor.operand(node), None

    def _compared(self, node: cst.CSTNode) -> Condition | None:
        if not isinstance(node, cst.Comparison):
            return None
        sides = [node.left, *(link.comparator for link in node.comparisons)]
        operators = [link.operator for link in node.comparisons]
        if isinstance(operators[0], cst.In | cst.NotIn) and len(sides) == 2:
            return self._membership(node, isinstance(operators[0], cst.NotIn))
        has_data = any(self._read_from(one) or self._expressions.is_tensor(one) for one in sides)
        if not has_data or not all(isinstance(one, COMPARISONS) for one in operators):
            return None
        require(not any(map(self._expressions.has_effect, sides[1:-1])))
        is_ordered = all(isinstance(one, ORDERINGS) for one in operators)
        if any(map(self._read_from, sides)):
            numbers = (one for one in sides if not self._read_from(one))
            are_counts = all(self._is_count(one) for one in numbers)
            require(are_counts or not self._editor.caller_uses(*_NARROW_FLOATS))
        written = [self._side(one, is_ordered=is_ordered) for one in sides]
        found: Condition | None = None
        for sign, nodes, pair in zip(operators, pairwise(sides), pairwise(written), strict=True):
            (left, left_is_scalar), (right, _), symbol = *pair, _SIGNS[type(sign)]
            text = f"{left} {symbol} {right}"
            if left_is_scalar is None:  # early releases trace a number only on the right
                text = f"{right} {symbol.translate(_MIRRORED)} {left}"
            scalars = [is_scalar for _, is_scalar in pair if is_scalar is not None]
            link: Condition = Plain(text, f"not ({text})")
            if scalars:
                link = OfData(text, f"({text})", nodes, is_scalar=all(scalars), is_boolean=True)
            found = Joined(found, link, needs_both=True) if found else link
        return found

    def _is_count(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Integer):
            return node.evaluated_value <= _EXACT_IN_ANY_FLOAT
        return number_kind(self._expressions.value(node)) == "int"

    def _membership(self, node: cst.Comparison, is_negated: bool) -> OfData | None:
        holder = node.comparisons[0].comparator
        if not self._expressions.is_tensor(holder):
            return None
        self._editor.tensor(holder)
        sides = " == ".join(map(self._editor.operand, (holder, node.left)))
        return replace(_reduced(f"({sides}).any()", node), is_negated=is_negated)

    def _called(self, node: cst.CSTNode) -> Condition | None:
        editor, expressions = self._editor, self._expressions
        if read := self._read_from(node):
            return self._tensor(read[0]) if read[1] != "int" else None
        name, operation = expressions.callee(node), expressions.operation(node)
        match node:
            case cst.Call(args=[cst.Arg(star="") as only]) if name in (
                "builtins.any",
                "builtins.all",
            ):
                return self._quantified(only.value, name.removeprefix("builtins."))
        if (
            operation is None
            or operation.verb not in ("equal", "allclose")
            or not operation.options
        ):
            return None
        first, second = operation.subject, operation.options[0].value
        editor.tensor(first)
        if operation.verb == "allclose":
            given = ", ".join(map(editor.text, (first, *operation.options)))
            return _reduced(f"{editor.module('torch')}.isclose({given}).all()", node)
        require(not expressions.has_effect(node))
        one, other = editor.operand(first), editor.operand(second)
        same = _reduced(f"({one} == {other}).all()", node)
        fits = Plain(f"{one}.shape == {other}.shape", f"{one}.shape != {other}.shape")
        return Joined(fits, same, needs_both=True)

    def _quantified(self, given: cst.CSTNode, verb: str) -> OfData | None:
        editor = self._editor
        if self._expressions.is_tensor(given):
            cast = ".bool()" * (editor.tensor(given).dtypes != {"bool"})
            return _reduced(f"{editor.operand(given)}{cast}.{verb}()", given)
        if not isinstance(given, cst.GeneratorExp | cst.ListComp):
            return None
        each = self.read(given.elt, is_negated=verb == "all")
        loop = given.for_in
        require(isinstance(each, OfData) and not loop.ifs and not loop.inner_for_in)
        require(
            not self._expressions.has_effect(loop.iter) and not isinstance(loop.iter, cst.IfExp)
        )
        assert isinstance(each, OfData)
        self._require_defined(each, after=None)
        count = f"sum({_signed(each)} for {editor.text(loop.target)} in {editor.text(loop.iter)})"
        require(not any(map(editor.scopes.binder, editor.scopes.variables["sum"])))
        # Over no items, the sum is Python's zero.
        text = f"{editor.module('torch')}.as_tensor({count}).bool()"
        return replace(_reduced(text, given), is_negated=verb == "all")

    def as_one(self, condition: Condition) -> OfData:
        """Return a single tensor for a condition, whose parts then all run every time."""
        if isinstance(condition, Plain):
            raise CannotFixError
        if isinstance(condition, OfData):
            return condition
        left, right = self.as_one(condition.left), self.as_one(condition.right)
        self._require_defined(right, after=left)
        text = f"{_signed(left)} {'&' if condition.needs_both else '|'} {_signed(right)}"
        return OfData(text, f"({text})", left.nodes + right.nodes, is_scalar=True, is_boolean=True)

    def _require_defined(self, test: OfData, after: OfData | None) -> None:
        """An earlier test may be what keeps a later one from an empty tensor or a bad index."""
        self.changes["evaluates all of the test"] = None
        require(not any(map(self._expressions.has_effect, test.nodes)))
        require(set(self._risks(test)) <= set(self._risks(after) if after else ()))

    def _risks(self, test: OfData) -> Iterator[str]:
        for part in (part for node in test.nodes for part in walk(node)):
            operation = self._expressions.operation(part)
            if operation and operation.verb in ("min", "max") and not operation.options:
                yield f"{self._editor.text(operation.subject)} is not empty"
            elif (
                isinstance(part, cst.Subscript)
                or isinstance(getattr(part, "operator", None), cst.FloorDivide | cst.Modulo)
                or (operation and operation.verb not in _ALWAYS_DEFINED)
            ):
                yield self._editor.text(part)


def _reduced(text: str, node: cst.CSTNode) -> OfData:
    return OfData(text, text, (node,), is_scalar=True, is_boolean=True)


def _signed(test: OfData) -> str:
    return "~" * test.is_negated + (test.operand if test.truth == test.text else test.truth)


def _negated(condition: Condition) -> Condition:
    if isinstance(condition, Plain):
        return replace(condition, text=condition.opposite, opposite=condition.text)
    if isinstance(condition, OfData):
        return replace(condition, is_negated=not condition.is_negated)
    return Joined(_negated(condition.left), _negated(condition.right), not condition.needs_both)


def split(condition: Condition, *, needs_both: bool) -> tuple[Plain, Condition] | None:
    """Return the test of Python's with which a chain of `and`, or of `or`, begins, and the rest."""
    if not isinstance(condition, Joined) or condition.needs_both != needs_both:
        return None
    if isinstance(condition.left, Plain):
        return condition.left, condition.right
    inner = split(condition.left, needs_both=needs_both)
    return inner and (inner[0], replace(condition, left=inner[1]))
