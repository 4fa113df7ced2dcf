import libcst as cst

from dynamolint.api import GRADIENT_MODE, Context, Rule, events, shared_operand, truth, values

rule = Rule()


def _repeated(written: cst.BaseExpression, context: Context) -> str:
    parts = written.elements if isinstance(written, cst.Tuple | cst.List) else ()
    tensors = (one.value for one in parts if type(context.value(one.value)) is values.Tensor)
    names = [one.value for one in tensors if isinstance(one, cst.Name)]
    return next((name for name in names if names.count(name) > 1), "")


def _fault(body: values.Body, result: values.Value) -> str:
    operand = shared_operand(result, body)
    if operand is None:
        return ""
    return f"the memory of `{operand.name}`" if operand.name else "the memory of an operand"


def _report(at: cst.CSTNode, body: values.Body, fault: str, context: Context) -> None:
    mode = context.switch(GRADIENT_MODE)
    is_allowed = body.kind == "cond" and not body.is_compiled and mode and not truth(mode.value)
    if fault and not is_allowed:
        message = f"a function under `{body.operator}` returns {fault}"
        context.report(at, message, help="return a `.clone()` of it", witness="branch")


@rule.traced()
def check_return(node: cst.Return, context: Context) -> None:
    body = context.body
    if body is not None and node.value is not None and body.node is context.function:
        name = _repeated(node.value, context)
        fault = f"`{name}` twice" if name else _fault(body, context.value(node.value))
        _report(node, body, fault, context)


@rule.traced()
def check_result(event: events.BodyResult, context: Context) -> None:
    """A lambda has no `return`, and that of a module is not known to be the body's own."""
    body = event.body
    if isinstance(body.node, cst.FunctionDef):
        return
    fault = _fault(body, event.result)
    is_tensor = type(event.result) is values.Tensor
    if is_tensor and isinstance(body.node, cst.Lambda) and isinstance(body.node.body, cst.Name):
        fault = f"the memory of `{body.node.body.value}`"
    _report(context.node, body, fault, context)
