"""Blocks and statements, apart from definitions and `match`."""

import ast
from typing import Any

import libcst as cst

from dynamolint.project.lifting.expressions import OPERATOR_NAMES, elements
from dynamolint.project.lifting.lifter import (
    NO_SPACE,
    SPACE,
    Lifter,
    Lifts,
    extent_of,
    parenthesised,
)
from dynamolint.project.lifting.precedence import NAMED, TEST, YIELD
from dynamolint.project.nodes import new

_COMPOUND = frozenset(
    {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.If, ast.While, ast.Match}
    | {ast.For, ast.AsyncFor, ast.With, ast.AsyncWith, ast.Try, ast.TryStar}
)


def module(lifter: Lifter, node: ast.Module) -> cst.Module:
    blocks = (getattr(statement, "body", ()) for statement in node.body)
    first = next((block[0] for block in blocks if block and lifter.starts_line(block[0])), None)
    indent = lifter.lines[first.lineno - 1][: first.col_offset] if first else ""
    return cst.Module(
        body=lines_of(lifter, node.body), default_indent=indent.rpartition("\f")[2] or "    "
    )


def lines_of(lifter: Lifter, nodes: list[ast.stmt]) -> tuple[Any, ...]:
    """Make the statements of a block, with the simple ones grouped by line."""
    made: list[Any] = []
    for node in nodes:
        if type(node) in _COMPOUND:
            made.append(lifter.lift(node))
        elif made and not lifter.starts_line(node):
            made[-1] = new.SimpleStatementLine(body=(*made[-1].body, lifter.lift(node)))
        else:
            made.append(new.SimpleStatementLine(body=(lifter.lift(node),)))
    return tuple(made)


def suite(lifter: Lifter, nodes: list[ast.stmt]) -> Any:
    if lifter.starts_line(nodes[0]):
        return new.IndentedBlock(body=lines_of(lifter, nodes))
    return new.SimpleStatementSuite(body=tuple(map(lifter.lift, nodes)))


def async_of(node: ast.stmt) -> Any:
    return new.Asynchronous() if type(node).__name__.startswith("Async") else None


def annotation(lifter: Lifter, node: ast.expr | None) -> Any:
    return node and new.Annotation(annotation=lifter.lift(node))


def _else(lifter: Lifter, nodes: list[ast.stmt]) -> Any:
    return new.Else(body=suite(lifter, nodes)) if nodes else None


def _if(lifter: Lifter, node: ast.If) -> Any:
    first = node.orelse[0] if node.orelse else None
    is_elif = type(first) is ast.If and lifter.lines[first.lineno - 1].startswith(
        "elif", first.col_offset
    )
    orelse = lifter.lift(first) if is_elif else _else(lifter, node.orelse)
    return new.If(test=lifter.lift(node.test, NAMED), body=suite(lifter, node.body), orelse=orelse)


def _for(lifter: Lifter, node: ast.For | ast.AsyncFor) -> Any:
    return new.For(
        target=lifter.lift(node.target),
        iter=lifter.lift(node.iter),
        body=suite(lifter, node.body),
        orelse=_else(lifter, node.orelse),
        asynchronous=async_of(node),
    )


def _with(lifter: Lifter, node: ast.With | ast.AsyncWith) -> Any:
    items = tuple(
        new.WithItem(
            item=lifter.lift(item.context_expr),
            asname=item.optional_vars and new.AsName(name=lifter.lift(item.optional_vars)),
        )
        for item in node.items
    )
    if len(items) == 1 and type(items[0].item) is cst.Tuple and not items[0].asname:
        parenthesised(items[0].item)  # or its elements would be the items
    return new.With(items=items, body=suite(lifter, node.body), asynchronous=async_of(node))


def _try(lifter: Lifter, node: ast.Try | ast.TryStar) -> Any:
    is_plain = type(node) is ast.Try
    handlers = []
    for given in node.handlers:
        handler = (new.ExceptHandler if is_plain else new.ExceptStarHandler)(
            body=suite(lifter, given.body),
            type=lifter.lift(given.type),
            name=_as_name(given.name),
            whitespace_after_except=SPACE if is_plain and given.type else NO_SPACE,
        )
        handlers.append(lifter.placed(handler, extent_of(given)))
    return (new.Try if is_plain else new.TryStar)(
        body=suite(lifter, node.body),
        handlers=tuple(handlers),
        orelse=_else(lifter, node.orelse),
        finalbody=new.Finally(body=suite(lifter, node.finalbody)) if node.finalbody else None,
    )


def _value(lifter: Lifter, node: ast.expr | None) -> Any:
    """Make the value of a statement, where `yield` needs no parentheses but `:=` does."""
    return lifter.lift(node, TEST if type(node) is ast.NamedExpr else YIELD)


def _assign(lifter: Lifter, node: ast.Assign) -> Any:
    targets = [new.AssignTarget(target=lifter.lift(target)) for target in node.targets]
    return new.Assign(targets=tuple(targets), value=_value(lifter, node.value))


def _annotated(lifter: Lifter, node: ast.AnnAssign) -> Any:
    target = lifter.lift(node.target)
    if type(node.target) is ast.Name and not node.simple:
        parenthesised(target)
    hint = annotation(lifter, node.annotation)
    return new.AnnAssign(target=target, annotation=hint, value=_value(lifter, node.value))


def _augmented(lifter: Lifter, node: ast.AugAssign) -> Any:
    return new.AugAssign(
        target=lifter.lift(node.target),
        operator=getattr(new, f"{OPERATOR_NAMES[type(node.op)]}Assign")(),
        value=_value(lifter, node.value),
    )


def _delete(lifter: Lifter, node: ast.Delete) -> Any:
    if len(node.targets) == 1 and not lifter.written(*extent_of(node)).endswith(","):
        return new.Del(target=lifter.lift(node.targets[0]))
    return new.Del(target=new.Tuple(elements=elements(lifter, node.targets), lpar=(), rpar=()))


def _import_from(lifter: Lifter, node: ast.ImportFrom) -> Any:
    return new.ImportFrom(
        module=node.module and _dotted(node.module),
        names=new.ImportStar() if node.names[0].name == "*" else tuple(map(_alias, node.names)),
        relative=tuple([new.Dot() for _ in range(node.level)]),
    )


def _as_name(name: str | None) -> Any:
    return name and new.AsName(name=new.Name(value=name))


def _dotted(name: str) -> Any:
    owner, _, last = name.rpartition(".")
    made = new.Name(value=last)
    return new.Attribute(value=_dotted(owner), attr=made) if owner else made


def _alias(node: ast.alias) -> Any:
    return new.ImportAlias(name=_dotted(node.name), asname=_as_name(node.asname))


def _names(names: list[str]) -> tuple[cst.NameItem, ...]:
    return tuple(new.NameItem(name=new.Name(value=name)) for name in names)


LIFTS: Lifts = {
    ast.AnnAssign: _annotated,
    ast.Assert: lambda s, n: new.Assert(test=s.lift(n.test), msg=s.lift(n.msg)),
    ast.Assign: _assign,
    ast.AsyncFor: _for,
    ast.AsyncWith: _with,
    ast.AugAssign: _augmented,
    ast.Break: lambda s, n: new.Break(),
    ast.Continue: lambda s, n: new.Continue(),
    ast.Delete: _delete,
    ast.Expr: lambda s, n: new.Expr(value=_value(s, n.value)),
    ast.For: _for,
    ast.Global: lambda s, n: new.Global(names=_names(n.names)),
    ast.If: _if,
    ast.Import: lambda s, n: new.Import(names=tuple(map(_alias, n.names))),
    ast.ImportFrom: _import_from,
    ast.Nonlocal: lambda s, n: new.Nonlocal(names=_names(n.names)),
    ast.Pass: lambda s, n: new.Pass(),
    ast.Raise: lambda s, n: new.Raise(
        exc=s.lift(n.exc), cause=n.cause and new.From(item=s.lift(n.cause))
    ),
    ast.Return: lambda s, n: new.Return(value=s.lift(n.value)),
    ast.Try: _try,
    ast.TryStar: _try,
    ast.While: lambda s, n: new.While(
        test=s.lift(n.test, NAMED), body=suite(s, n.body), orelse=_else(s, n.orelse)
    ),
    ast.With: _with,
}
