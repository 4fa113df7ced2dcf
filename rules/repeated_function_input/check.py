from itertools import combinations

import libcst as cst

from dynamolint.api import GRADIENT_MODE, Context, Rule, events, truth, values

rule = Rule()


@rule.traced()
def check_apply(call: events.AutogradFunctionCall, context: Context) -> None:
    mode = context.switch(GRADIENT_MODE)
    if not isinstance(context.node, cst.Call) or (mode and truth(mode.value) is False):
        return
    written = (argument.value for argument in context.node.args if not argument.star)
    tensors = [node for node in written if isinstance(context.value(node), values.Tensor)]
    for first, second in combinations(tensors, 2):
        are_alike = context.value(first) == context.value(second)
        if are_alike and context.are_same(first, second):
            name = context.code(second)
            context.report(
                context.node,
                f"`{call.cls.name}.apply` is given one tensor twice",
                help=f"pass `{name}.view_as({name})` for the repeat",
                witness="twice",
            )
            return
