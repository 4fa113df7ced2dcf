import libcst as cst

from dynamolint.api import TENSOR_ATTRIBUTES, Context, Rule, library_name, operator, values, walk

rule = Rule()

_OF_OPERATORS = {"RuntimeError", "LinAlgError", "_LinAlgError"}
_OF_ANYTHING = {"Exception", "BaseException"}
_WITH_AN_EX_FORM = ("cholesky", "inv", "solve", "lu_factor")
_FAIL_ON_DATA = ("cholesky", "inv", "inverse", "solve", "svd", "eig", "eigh", "lu_factor")


def _caught(handler: cst.ExceptHandler) -> set[str]:
    named = walk(handler.type) if handler.type else ()
    return {part.value for part in named if isinstance(part, cst.Name)} or {"Exception"}


def _operators(body: cst.CSTNode, context: Context) -> list[str]:
    """Return the names of the tensor operators that are called in `body` itself."""
    found = []
    for part in walk(body):
        if isinstance(part, cst.Call):
            callee = context.value(part.func)
            is_method = isinstance(callee, values.Method) and isinstance(
                callee.receiver, values.Tensor
            )
            name = (
                callee.name
                if isinstance(callee, values.Method) and is_method
                else library_name(callee)
            )
            if (
                name
                and (is_method or operator(name) is not None)
                and context.value(part) is not values.UNKNOWN
            ):
                found.append(name.rpartition(".")[2])
        elif isinstance(part, cst.BinaryOperation) and isinstance(
            context.value(part), values.Tensor
        ):
            found.append(type(part.operator).__name__)
    return found


def _reads_missing_attribute(body: cst.CSTNode, context: Context) -> bool:
    return any(
        isinstance(part, cst.Attribute)
        and isinstance(context.value(part.value), values.Tensor)
        and part.attr.value not in TENSOR_ATTRIBUTES
        and not context.attachments(part.attr.value)
        for part in walk(body)
    )


def _help(operators: list[str]) -> str:
    for name in operators:
        if (form := {"inverse": "inv"}.get(name, name)) in _WITH_AN_EX_FORM:
            return f"use `torch.linalg.{form}_ex`, and choose by its `info` with `torch.where`"
    return "test first for what would fail, such as a shape or a dtype, and branch on that"


@rule.traced()
def check_try(node: cst.Try, context: Context) -> None:
    operators = _operators(node.body, context)
    fails_on_data = any(name in _FAIL_ON_DATA for name in operators)
    for handler in node.handlers:
        if any(isinstance(part, cst.Raise) for part in walk(handler.body)):
            continue  # it fails either way
        caught, at = _caught(handler), handler.type or handler
        if (operators and caught & _OF_OPERATORS) or (fails_on_data and caught & _OF_ANYTHING):
            context.report(
                at,
                "the error of a tensor operator never reaches this handler in compiled code",
                help=_help(operators),
                witness="data_error" if "cholesky" in operators else "operator_error",
            )
        elif "AttributeError" in caught and _reads_missing_attribute(node.body, context):
            context.report(
                at,
                "an attribute that a tensor lacks never reaches this handler in compiled code",
                help="pass the value as an argument with a default",
                witness="missing_attribute",
            )
