"""Functions, lambdas, classes and type aliases, with their parameters."""

import ast
import re
from functools import partial
from typing import Any

import libcst as cst

from dynamolint.project.lifting.expressions import argument
from dynamolint.project.lifting.lifter import (
    TIGHT_EQUAL,
    Extent,
    Lifter,
    Lifts,
    extent_of,
    parse_by_python,
)
from dynamolint.project.lifting.precedence import BIT_OR, NAMED, TEST
from dynamolint.project.lifting.statements import annotation, async_of, lines_of, suite
from dynamolint.project.nodes import DeferredStatements, new

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_KEYWORD = re.compile(r"(?:async\s+)?(?:def|class)\s+")
_ABSENT = cst.MaybeSentinel.DEFAULT


def _function(lifter: Lifter, node: _Function) -> Any:
    return new.FunctionDef(
        name=_defined(lifter, node),
        type_parameters=_type_parameters(lifter, node),
        params=_parameters(lifter, node.args),
        body=_body(lifter, node),
        decorators=_decorators(lifter, node.decorator_list),
        returns=annotation(lifter, node.returns),
        asynchronous=async_of(node),
    )


def _class(lifter: Lifter, node: ast.ClassDef) -> Any:
    return new.ClassDef(
        name=_defined(lifter, node),
        type_parameters=_type_parameters(lifter, node),
        body=suite(lifter, node.body),
        bases=tuple([argument(lifter, base) for base in node.bases]),
        keywords=tuple([argument(lifter, keyword) for keyword in node.keywords]),
        decorators=_decorators(lifter, node.decorator_list),
    )


def _defined(lifter: Lifter, node: _Function | ast.ClassDef) -> Any:
    keyword = _KEYWORD.match(lifter.lines[node.lineno - 1], node.col_offset)
    return lifter.name_from(node.name, node.lineno, keyword.end() if keyword else node.col_offset)


def _decorators(lifter: Lifter, nodes: list[ast.expr]) -> tuple[cst.Decorator, ...]:
    return tuple([new.Decorator(decorator=lifter.lift(node, NAMED)) for node in nodes])


def _body(lifter: Lifter, node: _Function) -> Any:
    if lifter.is_in_function or not lifter.starts_line(node.body[0]):
        return suite(lifter, node.body)
    return new.IndentedBlock(body=DeferredStatements(partial(_body_at, lifter, extent_of(node))))


def _body_at(lifter: Lifter, extent: Extent) -> tuple[Any, ...]:
    """Parsing a function again costs less than keeping Python's trees of all of them."""
    first, start, last, _ = extent
    lines = lifter.lines
    is_indented = bool(lines[first - 1][:start].rpartition("\f")[2])
    above = "\n" * (first - 1 - is_indented) + "if 1:\n" * is_indented
    found: Any = parse_by_python("\n".join([above + lines[first - 1], *lines[first:last], "\n"]))
    function = found.body[0].body[0] if is_indented else found.body[0]
    lifter.is_in_function = True
    try:
        return lines_of(lifter, function.body)
    finally:
        lifter.is_in_function = False


def _parameters(lifter: Lifter, node: ast.arguments) -> Any:
    given = [*node.posonlyargs, *node.args]
    defaults = [*[None] * (len(given) - len(node.defaults)), *node.defaults]
    parameter = partial(_parameter, lifter)
    positional = tuple(map(parameter, given, defaults))
    bare_star = new.ParamStar() if node.kwonlyargs else _ABSENT
    return new.Parameters(
        posonly_params=positional[: len(node.posonlyargs)],
        posonly_ind=new.ParamSlash() if node.posonlyargs else _ABSENT,
        params=positional[len(node.posonlyargs) :],
        star_arg=parameter(node.vararg, star="*") if node.vararg else bare_star,
        kwonly_params=tuple(map(parameter, node.kwonlyargs, node.kw_defaults)),
        star_kwarg=node.kwarg and parameter(node.kwarg, star="**"),
    )


def _parameter(
    lifter: Lifter, node: ast.arg, default: ast.expr | None = None, star: str = ""
) -> Any:
    return new.Param(
        name=lifter.name_from(node.arg, node.lineno, node.col_offset),
        annotation=annotation(lifter, node.annotation),
        equal=TIGHT_EQUAL if default and not node.annotation else _ABSENT,
        default=lifter.lift(default),
        star=star,
    )


def _type_parameters(lifter: Lifter, node: ast.AST) -> Any:
    given = getattr(node, "type_params", None)  # since Python 3.12
    if not given:
        return None
    return new.TypeParameters(params=tuple(_type_parameter(lifter, part) for part in given))


def _type_parameter(lifter: Lifter, node: Any) -> Any:
    kind = type(node).__name__
    stars = {"TypeVar": 0, "TypeVarTuple": 1, "ParamSpec": 2}[kind]
    name = lifter.name_from(node.name, node.lineno, node.col_offset + stars)
    bound = {"bound": lifter.lift(node.bound)} if kind == "TypeVar" else {}
    default: Any = getattr(node, "default_value", None)  # since Python 3.13
    is_starred = type(default) is ast.Starred
    return new.TypeParam(
        param=getattr(new, kind)(name=name, **bound),
        star="*" * is_starred,
        default=lifter.lift(
            default.value if is_starred else default, BIT_OR if is_starred else TEST
        ),
    )


LIFTS: Lifts = {
    ast.AsyncFunctionDef: _function,
    ast.ClassDef: _class,
    ast.FunctionDef: _function,
    ast.Lambda: lambda s, n: new.Lambda(params=_parameters(s, n.args), body=s.lift(n.body)),
    getattr(ast, "TypeAlias", None): lambda s, n: new.TypeAlias(
        name=s.lift(n.name), type_parameters=_type_parameters(s, n), value=s.lift(n.value)
    ),
}
