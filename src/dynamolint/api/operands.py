"""Watching what compiled code computes with, however the operation is written."""

from collections.abc import Callable

import libcst as cst

from dynamolint.analysis.domain.events import (
    AttributeLoad,
    AutogradFunctionCall,
    ItemLoad,
    LibraryCall,
)
from dynamolint.analysis.domain.joins import is_unknown
from dynamolint.analysis.domain.values import Instance, Value
from dynamolint.analysis.models.torch.tables.tensors import TENSOR_METHODS, operator
from dynamolint.api.context import Context
from dynamolint.api.rule import Rule

_Check = Callable[[Value, Context], None]


def on_operands(rule: Rule) -> Callable[[_Check], _Check]:
    """Give a check each operand of an operator, and each value whose tensor method is taken."""

    def watch(check: _Check) -> _Check:
        @rule.traced("torch.*")
        def of_call(call: LibraryCall, context: Context) -> None:
            if operator(call.name):
                for value in call.operands:
                    check(value, context)

        @rule.traced()
        def of_function(call: AutogradFunctionCall, context: Context) -> None:
            for value in call.arguments.values():
                check(value, context)

        @rule.traced()
        def of_arithmetic(node: cst.BinaryOperation, context: Context) -> None:
            check(context.value(node.left), context)
            check(context.value(node.right), context)

        @rule.traced()
        def of_method(load: AttributeLoad, context: Context) -> None:
            is_own = type(load.owner) is Instance and not is_unknown(load.value)
            if load.name in TENSOR_METHODS and not is_own:
                check(load.owner, context)

        @rule.traced()
        def of_item(load: ItemLoad, context: Context) -> None:
            check(load.owner, context)

        return check

    return watch
