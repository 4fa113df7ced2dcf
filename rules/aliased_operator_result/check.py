import libcst as cst

from dynamolint.api import Context, Rule, events, shared_operand, uses_autograd_of_backend

rule = Rule()

_HELP = "return a `.clone()`, or nothing if the operator works in place"


@rule.eager()
def check_return(node: cst.Return, context: Context) -> None:
    body = context.body
    if body is None or body.kind != "kernel" or body.node is not context.function:
        return
    operator, wrapper = body.custom, body.wrapper
    operand = node.value and shared_operand(context.value(node.value), body)
    if not (operand and wrapper and operator and operator.schema) or operator.schema.has_views:
        return
    if operator.is_checked or uses_autograd_of_backend(wrapper):
        context.report(
            node,
            f"`{body.operator}` returns the memory of its argument `{operand.name}`",
            help=_HELP,
            witness="custom_op" if operator.is_checked else "undeclared",
            wrapper=wrapper,
            via=(body.call, body.operator),
        )


@rule.traced()
def check_schema(call: events.CustomOperatorCall, context: Context) -> None:
    schema, wrapper = call.operator.schema, context.wrapper
    if schema and schema.has_views and wrapper and uses_autograd_of_backend(wrapper):
        context.report(
            context.node,
            f"the schema of `{call.operator.label}` lets a result share an argument's memory",
            help=_HELP,
            witness="declared",
        )
