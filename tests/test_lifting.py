"""The trees that are made from Python's own mean what those of LibCST's parser mean."""

import ast
import bisect
import copy
import dataclasses
import graphlib
import inspect
import json.scanner
import sys

import libcst as cst
import libcst.matchers as m
import pytest

from dynamolint.api.fixes.scopes import Scopes
from dynamolint.project.lifting import definitions
from dynamolint.project.nodes import new
from dynamolint.project.parsing import parse
from dynamolint.project.positions import ParsedPositions
from dynamolint.project.trees import children, walk

STATEMENTS = """\
import a.b.c as d, e
from .. import (f as g, h)
from .i.j import *
@k.l(1, *m, n=2, *o, **p)
async def q(a, b=1, /, c: int = 2, *d: str, e, f=3, **g) -> None:
    global r; s = t = yield u
    async with v as (w, x), y: await z
    async for a, *b in c:
        del a[0], b.c
        continue
    else: pass
    def inner(*, key): nonlocal s; yield from key
    return [a async for a in b if a if not b for c in a], {a: b for a in c}, {*a, b}
class É(Base, *more, metaclass=Meta):
\f    größe: "int" = é.größe(é, größe=-1.5e3) ; other: int
if a < b <= c is not d: e @= f
elif g not in h and i and (j or k) and l: raise l from m
else:
    if n: raise
while (a := b[1:, ::2, c]) if d else lambda e, f=0x10: ~e ** +f:
    try: assert a, b"c"
    except (D, E) as f: break
    except: pass
    else: pass
    finally: {**a, 1: 2j, None: ...}
try: a = b[c,][()][1e999][(d, e)][(d), (e)][*f][*f, g][(h,)][1:2,]
except* D: sum(e for e in f)
(a).b(
    c
).d = f"{e.f!r:>{g}} h"
del a,
del (a, b)
with ((a, b)): c: int = 1
a = (  # (
    (b)  # ), (
    , c)
"""
PRECEDENCE = """\
(a + b) * c, a - (b - c), (a ** b) ** c, a ** b ** c, (-a) ** -b, -(a * b), (a | b) & c << (d ^ e)
(a and b) and c, a or (b or c), not (a and b), (not a) == b, (a < b) < c, a in (b or c)
(a if b else c) if (d if e else f) else g, (lambda: a)(), (lambda: (a, b)) if c else d
(1).real, 1.5.real, (a + b).c, (a or b)[c], [*(a or b)], {**(a or b)}, f(*a or b, c=(d := e))
[(a := b) for c in (d if e else f) if (lambda: g)], f((a for a in b), c), {(a := b): (c := d)}
(a := 1)
async def f():
    a = (await b) ** c, await (d ** e), (await f).g, await (await h)
    g((yield), (yield a, b))
    return (yield)
"""
LITERALS = r'''
0XFF, 1_000, 0o17, 1E-5, 1., .5j, 00, "é", 'it\'s', r"\d", Rb'\'', u"a", """a"b""", "", """"""
a = ("a" 'b'  # "not this"
     """c
d""" f"{e}" "f") + "g" \
    "h"
f"", f"{{a}} {b!r} {c:>{d}.{e}f} {f:} {g=} { h = !s:4} \N{EN DASH} \n\\{i}", rf"\N{a}\{b}"
f"{a['}:']} {a != b} {a >= b} {(lambda: 1)} {(a := 1)} { {1: 2}[1]} {({1})} {a, b} {f'{a:{b}}'}"
F"""é {a + 1} "
{b["é"]} {f"{c + 2}"} {(d,
   3)} {
4}"""
'''
PATTERNS = """\
match a, b:
    case 1 | -2 | 3 + 4j | "c" "d" | e.f | None if g: pass
    case [a, *_] | (a, *_) | [(a)] | ((a), _):
        pass
    case (a), *b: pass
    case a,: pass
    case *a,: pass
    case [] | () | (True,): pass
    case {"a": [b], c.d: _, **rest}: pass
    case A() | b.C(1, _, d=2, e=F(g=False)): pass
    case ((1 | 2) | (3 as a)) as b: pass
    case (1 as a) as b: pass
    case _: pass
"""
SINCE_3_13 = """\
type A[T: (int, str) = int, *Ts = *tuple[int], **P = [int]] = list[T]
type B = int
class C[T](D):
    def f[U: int, *V](self, *a: *V):
        return f"{a["b"]} {f"{c!r:{"d"}}"} {'\\n'.join(e)}"
"""
SAMPLES = {
    "statements": STATEMENTS,
    "precedence": PRECEDENCE,
    "literals": LITERALS,
    "patterns": PATTERNS,
    **({"newer syntax": SINCE_3_13} if sys.version_info >= (3, 13) else {}),
    **{module.__name__: inspect.getsource(module) for module in (bisect, graphlib, json.scanner)},
}
TRIVIA = (
    *(cst.BaseParenthesizableWhitespace, cst.TrailingWhitespace, cst.EmptyLine, cst.Newline),
    *(cst.LeftParen, cst.RightParen, cst.Comma, cst.Semicolon, cst.Colon, cst.AssignEqual),
)
LAYOUT = {"indent", "default_indent", "has_trailing_newline", "encoding"}
PLACED_ALIKE = (cst.BaseExpression, cst.BaseSmallStatement, cst.If, cst.FunctionDef)
WITH_PARENTHESES = (cst.Tuple, cst.GeneratorExp)
UNPLACED = (
    *(cst.Import, cst.ImportFrom, cst.Global, cst.Nonlocal, cst.AsName, cst.Del),
    *(cst.MatchMapping, cst.MatchKeywordElement),
)
MATCHERS = [
    m.FunctionDef(body=m.IndentedBlock(body=[m.ZeroOrMore(), m.SimpleStatementLine([m.Return()])])),
    m.Parameters(star_arg=m.ParamStar() | m.Param(star="*")),
    m.Call(args=[m.ZeroOrMore(), m.Arg(keyword=m.Name()), m.ZeroOrMore()]),
    m.Integer("0XFF") | m.SimpleString(m.MatchRegex('".*"')) | m.ConcatenatedString(),
    m.MatchCase(pattern=m.MatchOr() | m.MatchMapping(rest=m.Name("rest"))),
]


class Visits(cst.CSTVisitor):
    """Records each node that is entered, with its words and its parent's field, trivia aside."""

    def __init__(self, tree):
        self.events, self._fields = [], [None]
        tree.visit(self)

    def on_visit(self, node):
        if isinstance(node, TRIVIA) or self._fields[-1] == "separator":
            return False
        fields = {f.name: getattr(node, f.name) for f in dataclasses.fields(node)}
        words = {k: v for k, v in fields.items() if isinstance(v, str) and k not in LAYOUT}
        self.events.append((len(self._fields), self._fields[-1], type(node), words))
        return True

    def on_visit_attribute(self, node, attribute):
        self._fields.append(attribute)

    def on_leave_attribute(self, original_node, attribute):
        self._fields.pop()


def assert_same_places(ours, theirs, positions, expected):
    if isinstance(theirs, PLACED_ALIKE) and not isinstance(theirs, WITH_PARENTHESES):
        assert positions.span(ours) == expected.span(theirs), expected.text(theirs)
    if not isinstance(theirs, UNPLACED):
        for pair in zip(children(ours), children(theirs), strict=True):
            assert_same_places(*pair, positions, expected)


def lifted(text):
    tree, positions = parse(text)
    assert not isinstance(positions, ParsedPositions)
    return tree


@pytest.fixture(params=SAMPLES)
def text(request):
    return SAMPLES[request.param]


def test_visitors_see_the_same_nodes(text):
    assert Visits(lifted(text)).events == Visits(cst.parse_module(text)).events


def test_printed_code_means_the_same(text):
    assert ast.dump(ast.parse(lifted(text).code)) == ast.dump(ast.parse(text))


def test_a_target_keeps_the_parentheses_that_hide_its_annotation():
    assert lifted("(a): int = 1\n").code == "(a): int = 1\n"


def test_nodes_are_in_the_same_places(text):
    (tree, positions), parsed = parse(text), cst.parse_module(text)
    assert_same_places(tree, parsed, positions, ParsedPositions(text.split("\n"), parsed))


def test_copies_are_valid_and_equal(text):
    tree = lifted(text)
    assert lifted(text).deep_clone().deep_equals(tree)
    assert copy.deepcopy(lifted(text)).deep_equals(tree)
    assert not lifted(text + "pass\n").deep_equals(tree)


@pytest.mark.parametrize("matcher", MATCHERS)
def test_matchers_give_the_same_answers(matcher):
    text = STATEMENTS + LITERALS + PATTERNS
    ours, theirs = (
        [m.matches(node, matcher) for node in walk(tree)]
        for tree in (lifted(text), cst.parse_module(text))
    )
    assert ours == theirs
    assert any(ours)


def test_a_transformer_reaches_the_body_of_a_function():
    class AddLine(cst.CSTTransformer):
        def leave_IndentedBlock(self, original_node, updated_node):  # noqa: N802
            return updated_node.with_changes(body=[cst.parse_statement("c()"), *updated_node.body])

    tree = lifted("def f(a, b=1):\n  return (a + b) * g(a, k=2)\n")
    assert tree.visit(AddLine()).code == "def f(a, b=1):\n  c()\n  return (a + b) * g(a, k=2)\n"


def test_replacing_an_operator_leaves_the_others():
    tree = lifted("a + b + c\n")
    last = tree.body[0].body[0].value.operator
    assert tree.deep_replace(last, cst.Subtract()).code == "a + b - c\n"


def test_a_body_is_parsed_once_and_only_when_it_is_read(monkeypatch):
    parsed = []
    monkeypatch.setattr(definitions, "parse_by_python", lambda t: parsed.append(t) or ast.parse(t))
    first, _ = lifted("def f():\n    a\ndef g():\n    b\n").body
    assert type(first.body) is cst.IndentedBlock
    assert parsed == []
    assert first.body.body[0] is first.body.body[-1]
    assert [text.strip() for text in parsed] == ["def f():\n    a"]


def test_nodes_are_built_by_keyword_and_frozen():
    with pytest.raises(TypeError):
        new.Name("a")
    with pytest.raises(dataclasses.FrozenInstanceError):
        new.Name(value="a").value = "b"


@pytest.mark.parametrize("quote", ['"', '"""'])
@pytest.mark.parametrize("before", ["", "é ", "one\\\n  two {a} "])
def test_expressions_in_formatted_strings_are_placed(quote, before):
    text = f'b = ("c"\n    f{quote}{before}{{x.item()}} {{ x.item() + 1}}{quote})\n'
    tree, positions = parse(text)
    parts = tree.body[0].body[0].value.right.parts
    written = [positions.text(part.expression) for part in parts if hasattr(part, "expression")]
    assert written[-2:] == ["x.item()", "x.item() + 1"]


def test_scopes_see_what_patterns_capture():
    tree = lifted("match a:\n    case [b, *c, {1: d, **e}, F(g=h) as i]: pass\n")
    scopes = Scopes(tree)
    bound = {word for word, names in scopes.variables.items() if any(map(scopes.binder, names))}
    assert bound == set("bcdehi")
    assert set(scopes.variables) - bound == {"a", "F"}
