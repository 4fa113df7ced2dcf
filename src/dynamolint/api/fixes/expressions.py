"""What an expression gives and does, even if the walk has not come to it yet."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.domain.joins import surely
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import UNKNOWN, Object, Value, force
from dynamolint.analysis.models.torch.tables import tensors as table
from dynamolint.api.context import Context
from dynamolint.api.fixes.editor import Editor
from dynamolint.project.trees import dotted_name, walk

ORDERINGS = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)
COMPARISONS = (*ORDERINGS, cst.Equal, cst.NotEqual)

_LOOKING = frozenset(
    f"builtins.{name}"
    for name in ("len", "str", "repr", "type", "int", "float", "bool", "abs", "round", "isinstance")
) | {"torch.finfo", "torch.iinfo"}
_READING = frozenset({"item", "tolist", "size", "cpu", "format"})
DRAWING = ("rand", "normal", "bernoulli", "multinomial", "poisson", "dropout", "gumbel", "rrelu")
# These change an argument, though their names do not end in an underscore.
_WRITING_ARRAYS = ("put", "copyto", "fill_diagonal")
_CHANGING = ("backward", "retain_grad", "register", "resize", "batch_norm", "instance_norm")


class Operation(NamedTuple):
    """A call of one of torch's operators, whether it is written as a function or a method."""

    verb: str
    subject: cst.BaseExpression
    options: list[cst.Arg]
    gives_tensor: bool


class Expressions:
    """Answers for the expressions around a finding."""

    def __init__(self, context: Context, editor: Editor) -> None:
        self.context, self.editor = context, editor

    def value(self, node: cst.CSTNode) -> Value:
        """Return what an expression gave, or what a variable or its attribute holds now."""
        if isinstance(node, cst.Name) and node.value not in ("True", "False", "None"):
            return self.context.variable(node)
        known = self.context.value(node)
        if known is UNKNOWN and isinstance(node, cst.Attribute):
            owner = self.value(node.value)
            if isinstance(owner, Object) and (
                held := self.context.attribute(owner, node.attr.value)
            ):
                return force(held)
        return known

    def on_a_line(self, node: cst.CSTNode) -> str:
        """Return its text in a form that can follow `if`, `return` or `=`."""
        text = self.editor.text(node)
        return f"({text})" if "\n" in text or isinstance(node, cst.NamedExpr) else text

    def variables_in(self, node: cst.CSTNode) -> list[cst.Name]:
        """Return the names in an expression, but not those of attributes and keywords."""
        names = (part for part in walk(node) if isinstance(part, cst.Name))
        variables = self.editor.scopes.variables
        return [name for name in names if any(name is one for one in variables[name.value])]

    def callee(self, node: cst.CSTNode) -> str | None:
        """Return the dotted name of the imported or built-in function that a node calls."""
        return self.editor.scopes.qualified(node.func) if isinstance(node, cst.Call) else None

    def operation(self, node: cst.CSTNode) -> Operation | None:
        """Return the operator that a node calls, if it does so with plain arguments."""
        if not isinstance(node, cst.Call) or any(given.star for given in node.args):
            return None
        name, options = self.callee(node), list(node.args)
        if name and options and not options[0].keyword:
            subject = options.pop(0).value
        elif isinstance(node.func, cst.Attribute) and self.is_tensor(node.func.value):
            name, subject = f"torch.Tensor.{node.func.attr.value}", node.func.value
        else:
            return None
        returns = table.returns_of(name)
        gives_tensor = returns == "tensor" or (returns == "mixed" and not options)
        return (
            Operation(name.rpartition(".")[2], subject, options, gives_tensor) if returns else None
        )

    def is_tensor(self, node: cst.CSTNode) -> bool:
        """Whether it gives a tensor on the way that the walk has taken."""
        if surely(self.value(node), Tensor):
            return True
        match node:
            case cst.Comparison(comparisons=[link]) if isinstance(link.operator, COMPARISONS):
                return self.is_tensor(node.left) or self.is_tensor(link.comparator)
            case cst.BinaryOperation():
                return self.is_tensor(node.left) or self.is_tensor(node.right)
            case cst.UnaryOperation(operator=cst.Minus() | cst.BitInvert()):
                return self.is_tensor(node.expression)
            case cst.Subscript():
                return self.is_tensor(node.value)
        operation = self.operation(node)
        return operation is not None and operation.gives_tensor

    def has_effect(self, node: cst.CSTNode) -> bool:
        """Whether evaluating it may change something, the state of the generators included."""
        return any(
            isinstance(part, cst.NamedExpr | cst.Yield | cst.Await | cst.CompFor)
            or (isinstance(part, cst.Call) and not self._only_computes(part))
            for part in walk(node)
        )

    def _only_computes(self, call: cst.Call) -> bool:
        name = self.callee(call) or ""
        if any(one.star or dotted_name(one.keyword) in ("out", "inplace") for one in call.args):
            return False
        if name in _LOOKING or name.startswith("math."):
            return True
        if name in table.TRACEABLE_NUMPY:
            return not any(word in name for word in (*DRAWING, *_WRITING_ARRAYS))
        if isinstance(call.func, cst.Attribute) and call.func.attr.value in _READING:
            owner, verb = call.func.value, call.func.attr.value
            return verb == "tolist" or self.is_tensor(owner) or isinstance(owner, cst.BaseString)
        operation = self.operation(call)
        return operation is not None and not (
            operation.verb.endswith("_")
            or any(word in operation.verb for word in (*DRAWING, *_CHANGING))
        )

    @property
    def is_in_try(self) -> bool:
        """Whether compiled code has a handler around it, which no error in the graph reaches."""
        return any(isinstance(block.node, cst.Try) for block, _ in self.context.blocks())

    def is_local_to(self, statement: cst.CSTNode, branch: cst.CSTNode) -> bool:
        """Whether a statement only sets a variable that nothing outside a branch then reads."""
        if not isinstance(statement, cst.Assign) or len(statement.targets) != 1:
            return False
        name, scopes = statement.targets[0].target, self.editor.scopes
        if not isinstance(name, cst.Name) or not scopes.is_local(name):
            return False
        outside = (read for read in scopes.reads(name) if not scopes.is_inside(read, branch))
        is_seen = any(name is one for read in outside for one in scopes.reaching(read))
        return not is_seen and not self.has_effect(statement.value)
