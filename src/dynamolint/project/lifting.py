"""LibCST trees made from Python's own, for a fraction of the time and memory of LibCST's parser.

They have no comments, parentheses or layout, and a literal is spelt as `repr` spells it. The body
of a function is made when it is first read.
"""

import ast
import math
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import libcst as cst

from dynamolint.project.nodes import DeferredBlock, new

Extent = tuple[int, int, int, int]
"""A line and the bytes before a node in it, and the same for its end."""

_NEWEST_GRAMMAR = (3, 13)
_KEYWORD = re.compile(r"(?:async\s+)?(?:def|class)\s+")
_extent = attrgetter("lineno", "col_offset", "end_lineno", "end_col_offset")

_BINARY: dict[type, str] = {
    ast.Add: "Add",
    ast.BitAnd: "BitAnd",
    ast.BitOr: "BitOr",
    ast.BitXor: "BitXor",
    ast.Div: "Divide",
    ast.FloorDiv: "FloorDivide",
    ast.LShift: "LeftShift",
    ast.MatMult: "MatrixMultiply",
    ast.Mod: "Modulo",
    ast.Mult: "Multiply",
    ast.Pow: "Power",
    ast.RShift: "RightShift",
    ast.Sub: "Subtract",
}
_OTHER_SIGNS: dict[type, str] = {
    ast.And: "And",
    ast.Eq: "Equal",
    ast.Gt: "GreaterThan",
    ast.GtE: "GreaterThanEqual",
    ast.In: "In",
    ast.Invert: "BitInvert",
    ast.Is: "Is",
    ast.IsNot: "IsNot",
    ast.Lt: "LessThan",
    ast.LtE: "LessThanEqual",
    ast.Not: "Not",
    ast.NotEq: "NotEqual",
    ast.NotIn: "NotIn",
    ast.Or: "Or",
    ast.UAdd: "Plus",
    ast.USub: "Minus",
}
_SIGNS = {sign: getattr(cst, name)() for sign, name in (_BINARY | _OTHER_SIGNS).items()}
_UPDATES = {sign: getattr(cst, f"{name}Assign")() for sign, name in _BINARY.items()}
_COMPOUND = frozenset(
    {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.If, ast.While, ast.Match}
    | {ast.For, ast.AsyncFor, ast.With, ast.AsyncWith, ast.Try, ast.TryStar}
)
_ASYNC = cst.Asynchronous()
_MAX_DECIMAL_BITS = 2000  # `repr` refuses much longer integers


def parse_by_python(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text, feature_version=_NEWEST_GRAMMAR)


class Lifter:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self.extents: dict[int, Extent] = {}
        self._is_in_function = False

    def module(self, node: ast.Module) -> cst.Module:
        blocks = (getattr(statement, "body", ()) for statement in node.body)
        first = next((block[0] for block in blocks if block and self._starts_line(block[0])), None)
        indent = self._lines[first.lineno - 1][: first.col_offset] if first else "    "
        return cst.Module(self._statements(node.body), default_indent=indent.rpartition("\f")[2])

    def lift(self, node: Any) -> Any:
        if node is None:
            return None
        made = _LIFTS[type(node)](self, node)
        self.extents[id(made)] = _extent(node)
        return made

    def _named(self, name: str, line: int, start: int) -> cst.Name:
        made: cst.Name = new.Name(name)
        self.extents[id(made)] = (line, start, line, start + len(name.encode()))
        return made

    def _defined(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> cst.Name:
        keyword = _KEYWORD.match(self._lines[node.lineno - 1], node.col_offset)
        return self._named(node.name, node.lineno, keyword.end() if keyword else node.col_offset)

    def _attribute(self, node: Any) -> Any:
        start = node.end_col_offset - len(node.attr.encode())
        return new.Attribute(self.lift(node.value), self._named(node.attr, node.end_lineno, start))

    def _starts_line(self, node: ast.stmt) -> bool:
        before = self._lines[node.lineno - 1][: node.col_offset]
        return not before or before.isspace()

    def _statements(self, nodes: list[ast.stmt]) -> list[Any]:
        made: list[Any] = []
        for node in nodes:
            if type(node) in _COMPOUND:
                made.append(self.lift(node))
            elif made and not self._starts_line(node):
                made[-1].body.append(self.lift(node))
            else:
                made.append(new.SimpleStatementLine([self.lift(node)]))
        return made

    def _suite(self, nodes: list[ast.stmt]) -> Any:
        if self._starts_line(nodes[0]):
            return new.IndentedBlock(self._statements(nodes))
        return new.SimpleStatementSuite([*map(self.lift, nodes)])

    def _body(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Any:
        if self._is_in_function or not self._starts_line(node.body[0]):
            return self._suite(node.body)
        return DeferredBlock.of(partial(self._body_at, _extent(node)))

    def _body_at(self, extent: Extent) -> list[Any]:
        """Parsing a function again costs less than keeping Python's trees of all of them."""
        first, start, last, _ = extent
        is_indented = bool(self._lines[first - 1][:start].rpartition("\f")[2])
        above = "\n" * (first - 1 - is_indented) + "if 1:\n" * is_indented
        found: Any = parse_by_python(
            "\n".join([above + self._lines[first - 1], *self._lines[first:last], "\n"])
        )
        function = found.body[0].body[0] if is_indented else found.body[0]
        self._is_in_function = True
        try:
            return self._statements(function.body)
        finally:
            self._is_in_function = False

    def _else(self, nodes: list[ast.stmt]) -> Any:
        return new.Else(self._suite(nodes)) if nodes else None

    def _if(self, node: ast.If) -> Any:
        first = node.orelse[0] if node.orelse else None
        is_elif = type(first) is ast.If and self._lines[first.lineno - 1].startswith(
            "elif", first.col_offset
        )
        orelse = self.lift(first) if is_elif else self._else(node.orelse)
        return new.If(self.lift(node.test), self._suite(node.body), orelse)

    def _for(self, node: ast.For | ast.AsyncFor) -> Any:
        parts = (self.lift(node.target), self.lift(node.iter), self._suite(node.body))
        return new.For(*parts, self._else(node.orelse), _async_of(node))

    def _with(self, node: ast.With | ast.AsyncWith) -> Any:
        items = [
            new.WithItem(self.lift(item.context_expr), _as_name(self.lift(item.optional_vars)))
            for item in node.items
        ]
        return new.With(items, self._suite(node.body), _async_of(node))

    def _try(self, node: ast.Try | ast.TryStar) -> Any:
        is_plain = type(node) is ast.Try
        handlers = []
        for given in node.handlers:
            make = new.ExceptHandler if is_plain else new.ExceptStarHandler
            name = _as_name(new.Name(given.name)) if given.name else None
            handlers.append(make(self._suite(given.body), self.lift(given.type), name))
            self.extents[id(handlers[-1])] = _extent(given)
        last = new.Finally(self._suite(node.finalbody)) if node.finalbody else None
        make = new.Try if is_plain else new.TryStar
        return make(self._suite(node.body), handlers, self._else(node.orelse), last)

    def _match(self, node: ast.Match) -> Any:
        cases = [
            new.MatchCase(
                self._pattern(case.pattern), self._suite(case.body), self.lift(case.guard)
            )
            for case in node.cases
        ]
        return new.Match(self.lift(node.subject), cases)

    def _pattern(self, node: ast.pattern) -> Any:
        """Only the names that a pattern binds are kept."""
        names = (
            getattr(part, "name", None) or getattr(part, "rest", None) for part in ast.walk(node)
        )
        captures = (new.MatchAs(name=new.Name(name)) for name in names if name)
        elements = [*map(new.MatchSequenceElement, captures)]
        return new.MatchList(elements) if elements else new.MatchAs()

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Any:
        return new.FunctionDef(
            self._defined(node),
            self._parameters(node.args),
            self._body(node),
            self._decorators(node.decorator_list),
            self._annotation(node.returns),
            _async_of(node),
        )

    def _class(self, node: ast.ClassDef) -> Any:
        return new.ClassDef(
            self._defined(node),
            self._suite(node.body),
            [*map(self._argument, node.bases)],
            [*map(self._argument, node.keywords)],
            self._decorators(node.decorator_list),
        )

    def _decorators(self, nodes: list[ast.expr]) -> list[cst.Decorator]:
        return [new.Decorator(self.lift(node)) for node in nodes]

    def _annotation(self, node: ast.expr | None) -> Any:
        return node and new.Annotation(self.lift(node))

    def _parameters(self, node: ast.arguments) -> Any:
        given = [*node.posonlyargs, *node.args]
        defaults = [*[None] * (len(given) - len(node.defaults)), *node.defaults]
        positional = [*map(self._parameter, given, defaults)]
        return new.Parameters(
            positional[len(node.posonlyargs) :],
            self._parameter(node.vararg) if node.vararg else cst.MaybeSentinel.DEFAULT,
            [*map(self._parameter, node.kwonlyargs, node.kw_defaults)],
            node.kwarg and self._parameter(node.kwarg),
            positional[: len(node.posonlyargs)],
        )

    def _parameter(self, node: ast.arg, default: ast.expr | None = None) -> Any:
        name, annotation = (
            self._named(node.arg, node.lineno, node.col_offset),
            self._annotation(node.annotation),
        )
        return new.Param(name, annotation, default=self.lift(default))

    def _import_from(self, node: ast.ImportFrom) -> Any:
        names = cst.ImportStar() if node.names[0].name == "*" else [*map(_alias, node.names)]
        return new.ImportFrom(node.module and _dotted(node.module), names, [_DOT] * node.level)

    def _call(self, node: ast.Call) -> Any:
        given: list[Any] = [*node.args, *node.keywords]
        if node.keywords and node.args and type(node.args[-1]) is ast.Starred:
            given.sort(key=lambda part: (part.lineno, part.col_offset))
        return new.Call(self.lift(node.func), [*map(self._argument, given)])

    def _argument(self, node: ast.expr | ast.keyword) -> Any:
        if type(node) is ast.keyword and node.arg:
            made = new.Arg(
                self.lift(node.value), self._named(node.arg, node.lineno, node.col_offset)
            )
        elif type(node) is ast.keyword or type(node) is ast.Starred:
            made = new.Arg(self.lift(node.value), star="*" if type(node) is ast.Starred else "**")
        else:
            return new.Arg(self.lift(node))
        self.extents[id(made)] = _extent(node)
        return made

    def _elements(self, nodes: list[ast.expr]) -> list[cst.BaseElement]:
        return [
            self.lift(node) if type(node) is ast.Starred else new.Element(self.lift(node))
            for node in nodes
        ]

    def _dict(self, node: ast.Dict) -> Any:
        pairs = zip(map(self.lift, node.keys), map(self.lift, node.values), strict=True)
        return new.Dict(
            [new.DictElement(k, v) if k else new.StarredDictElement(v) for k, v in pairs]
        )

    def _subscript(self, node: ast.Subscript) -> Any:
        index = node.slice
        parts = index.elts if type(index) is ast.Tuple and len(index.elts) > 1 else [index]
        slices = [
            self.lift(part) if type(part) is ast.Slice else new.Index(self.lift(part))
            for part in parts
        ]
        return new.Subscript(self.lift(node.value), [*map(new.SubscriptElement, slices)])

    def _boolean(self, node: ast.BoolOp) -> Any:
        made = self.lift(node.values[0])
        for value in node.values[1:]:
            made = new.BooleanOperation(made, _SIGNS[type(node.op)], self.lift(value))
            *_, line, end = _extent(value)
            rest = self._lines[line - 1].encode()[end:]
            end += len(rest) - len(rest.lstrip(b")"))
            self.extents[id(made)] = (node.lineno, node.col_offset, line, end)
        return made

    def _compare(self, node: ast.Compare) -> Any:
        pairs = zip(node.ops, node.comparators, strict=True)
        links = [new.ComparisonTarget(_SIGNS[type(op)], self.lift(right)) for op, right in pairs]
        return new.Comparison(self.lift(node.left), links)

    def _clauses(self, nodes: list[ast.comprehension]) -> Any:
        inner = None
        for node in reversed(nodes):
            tests = [new.CompIf(self.lift(test)) for test in node.ifs]
            parts = (self.lift(node.target), self.lift(node.iter), tests, inner)
            inner = new.CompFor(*parts, _ASYNC if node.is_async else None)
        return inner

    def _text_parts(self, node: Any) -> list[cst.BaseFormattedStringContent]:
        return [
            cst.FormattedStringText(str(part.value))
            if type(part) is ast.Constant
            else new.FormattedStringExpression(
                self.lift(part.value),
                chr(part.conversion) if part.conversion > 0 else None,
                part.format_spec and self._text_parts(part.format_spec),
            )
            for part in node.values
        ]


_DOT = cst.Dot()


def _async_of(node: ast.stmt) -> cst.Asynchronous | None:
    return _ASYNC if type(node).__name__.startswith("Async") else None


def _as_name(target: cst.BaseExpression | None) -> Any:
    return target and new.AsName(target)


def _dotted(name: str) -> Any:
    owner, _, last = name.rpartition(".")
    return new.Attribute(_dotted(owner), new.Name(last)) if owner else new.Name(last)


def _alias(node: ast.alias) -> Any:
    return new.ImportAlias(
        _dotted(node.name), _as_name(new.Name(node.asname)) if node.asname else None
    )


def _names(names: list[str]) -> list[cst.NameItem]:
    return [cst.NameItem(new.Name(name)) for name in names]


def _constant(value: object) -> Any:
    if isinstance(value, str | bytes):
        return new.SimpleString(repr(value))
    if value is None or isinstance(value, bool):
        return new.Name(repr(value))
    if isinstance(value, int):
        return new.Integer(repr(value) if value.bit_length() < _MAX_DECIMAL_BITS else hex(value))
    if isinstance(value, float):
        return cst.Float("1e999" if math.isinf(value) else repr(value))
    return (
        cst.Imaginary(f"{_constant(value.imag).value}j")
        if isinstance(value, complex)
        else cst.Ellipsis()
    )


def _yield(lifter: Lifter, node: ast.Yield | ast.YieldFrom) -> Any:
    value = lifter.lift(node.value)
    return new.Yield(new.From(value) if type(node) is ast.YieldFrom else value)


def _delete(lifter: Lifter, node: ast.Delete) -> Any:
    is_one = len(node.targets) == 1
    return new.Del(
        lifter.lift(node.targets[0]) if is_one else new.Tuple(lifter._elements(node.targets))
    )


def _plainly(name: str, *fields: str) -> Callable[[Lifter, Any], Any]:
    """For a node whose parts are those of Python's, in this order."""
    make = getattr(new, name)
    return lambda lifter, node: make(*[lifter.lift(getattr(node, field)) for field in fields])


def _displayed(name: str) -> Callable[[Lifter, Any], Any]:
    make = getattr(new, name)
    return lambda lifter, node: make(lifter._elements(node.elts))


def _comprehended(name: str, *fields: str) -> Callable[[Lifter, Any], Any]:
    make = getattr(new, name)
    return lambda lifter, node: make(
        *[lifter.lift(getattr(node, field)) for field in fields], lifter._clauses(node.generators)
    )


_LIFTS: dict[type | None, Callable[[Lifter, Any], Any]] = {
    ast.AnnAssign: lambda s, n: new.AnnAssign(
        s.lift(n.target), s._annotation(n.annotation), s.lift(n.value)
    ),
    ast.Assert: _plainly("Assert", "test", "msg"),
    ast.Assign: lambda s, n: new.Assign(
        [new.AssignTarget(s.lift(t)) for t in n.targets], s.lift(n.value)
    ),
    ast.AsyncFor: Lifter._for,
    ast.AsyncFunctionDef: Lifter._function,
    ast.AsyncWith: Lifter._with,
    ast.Attribute: Lifter._attribute,
    ast.AugAssign: lambda s, n: new.AugAssign(
        s.lift(n.target), _UPDATES[type(n.op)], s.lift(n.value)
    ),
    ast.Await: _plainly("Await", "value"),
    ast.BinOp: lambda s, n: new.BinaryOperation(
        s.lift(n.left), _SIGNS[type(n.op)], s.lift(n.right)
    ),
    ast.BoolOp: Lifter._boolean,
    ast.Break: _plainly("Break"),
    ast.Call: Lifter._call,
    ast.ClassDef: Lifter._class,
    ast.Compare: Lifter._compare,
    ast.Constant: lambda s, n: _constant(n.value),
    ast.Continue: _plainly("Continue"),
    ast.Delete: _delete,
    ast.Dict: Lifter._dict,
    ast.DictComp: _comprehended("DictComp", "key", "value"),
    ast.Expr: _plainly("Expr", "value"),
    ast.For: Lifter._for,
    ast.FunctionDef: Lifter._function,
    ast.GeneratorExp: _comprehended("GeneratorExp", "elt"),
    ast.Global: lambda s, n: new.Global(_names(n.names)),
    ast.If: Lifter._if,
    ast.IfExp: _plainly("IfExp", "test", "body", "orelse"),
    ast.Import: lambda s, n: new.Import([*map(_alias, n.names)]),
    ast.ImportFrom: Lifter._import_from,
    ast.JoinedStr: lambda s, n: new.FormattedString(s._text_parts(n)),
    ast.Lambda: lambda s, n: new.Lambda(s._parameters(n.args), s.lift(n.body)),
    ast.List: _displayed("List"),
    ast.ListComp: _comprehended("ListComp", "elt"),
    ast.Match: Lifter._match,
    ast.Name: lambda s, n: new.Name(n.id),
    ast.NamedExpr: _plainly("NamedExpr", "target", "value"),
    ast.Nonlocal: lambda s, n: new.Nonlocal(_names(n.names)),
    ast.Pass: _plainly("Pass"),
    ast.Raise: lambda s, n: new.Raise(s.lift(n.exc), n.cause and new.From(s.lift(n.cause))),
    ast.Return: _plainly("Return", "value"),
    ast.Set: _displayed("Set"),
    ast.SetComp: _comprehended("SetComp", "elt"),
    ast.Slice: _plainly("Slice", "lower", "upper", "step"),
    ast.Starred: _plainly("StarredElement", "value"),
    ast.Subscript: Lifter._subscript,
    ast.Try: Lifter._try,
    ast.TryStar: Lifter._try,
    ast.Tuple: _displayed("Tuple"),
    ast.UnaryOp: lambda s, n: new.UnaryOperation(_SIGNS[type(n.op)], s.lift(n.operand)),
    ast.While: lambda s, n: new.While(s.lift(n.test), s._suite(n.body), s._else(n.orelse)),
    ast.With: Lifter._with,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    getattr(ast, "TypeAlias", None): _plainly("TypeAlias", "name", "value"),
}
