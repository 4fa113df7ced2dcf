"""The trees that are made from Python's own agree with those of LibCST's parser."""

import argparse
import asyncio.base_events
import dataclasses
import inspect

import libcst as cst
import pytest

from dynamolint.project.parsing import parse
from dynamolint.project.positions import ParsedPositions
from dynamolint.project.trees import children

EVERY_CONSTRUCT = """\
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
try: a = b[c,][()][1e999]
except* D: sum(e for e in f)
match a:
    case 1 if b: c
(a).b(
    c
).d = f"{e.f!r:>{g}} h"
"""
# Their parts are spelt or grouped in another way, which the interpreter does not notice.
REGROUPED = (cst.ConcatenatedString, cst.FormattedString, cst.MatchPattern)
PLACED_ALIKE = (cst.BaseExpression, cst.BaseSmallStatement, cst.If, cst.FunctionDef)
WITH_PARENTHESES = (cst.Tuple, cst.GeneratorExp)
UNPLACED = (cst.Import, cst.ImportFrom, cst.Global, cst.Nonlocal, cst.AsName, cst.Del)


def pairs(lifted, parsed, is_placed=True):
    if isinstance(parsed, REGROUPED):
        return
    if isinstance(parsed, cst.Subscript) and len(lifted.slice) != len(parsed.slice):
        return  # `a[(b, c)]` is `a[b, c]`
    yield lifted, parsed, is_placed
    is_one_index = isinstance(parsed, cst.Subscript) and len(parsed.slice) == 1
    if is_one_index and isinstance(parsed.slice[0].comma, cst.Comma):
        return  # `a[b,]` has a tuple as its index
    parts = [
        part for part in children(parsed) if not isinstance(part, (cst.ParamStar, cst.ParamSlash))
    ]
    for ours, theirs in zip(children(lifted), parts, strict=True):
        yield from pairs(ours, theirs, is_placed and not isinstance(parsed, UNPLACED))


def meaning(node):
    if isinstance(node, cst.SimpleString | cst.BaseNumber):
        return node.evaluated_value
    star = node.star if isinstance(node, cst.Arg) else None
    name = node.value if isinstance(node, cst.Name) else None
    sign = type(getattr(node, "operator", None))
    return (
        name,
        star,
        sign,
        len(getattr(node, "relative", ())),
        not getattr(node, "asynchronous", 0),
    )


def assert_agreement(text):
    lifted, positions = parse(text)
    parsed = cst.parse_module(text)
    expected = ParsedPositions(text.split("\n"), parsed)
    assert not isinstance(positions, ParsedPositions)
    for ours, theirs, is_placed in pairs(lifted, parsed):
        assert isinstance(ours, type(theirs))
        assert meaning(ours) == meaning(theirs)
        if (
            is_placed
            and isinstance(theirs, PLACED_ALIKE)
            and not isinstance(theirs, WITH_PARENTHESES)
        ):
            assert positions.span(ours) == expected.span(theirs), expected.text(theirs)


def test_every_construct():
    assert_agreement(EVERY_CONSTRUCT)


@pytest.mark.parametrize("module", [argparse, asyncio.base_events, dataclasses])
def test_real_code(module):
    assert_agreement(inspect.getsource(module))


@pytest.mark.parametrize("quote", ['"', '"""'])
@pytest.mark.parametrize("before", ["", "é ", "one\\\n  two {a} "])
def test_expressions_in_formatted_strings_are_placed(quote, before):
    text = f'b = ("c"\n    f{quote}{before}{{x.item()}} {{ x.item() + 1}}{quote})\n'
    tree, positions = parse(text)
    parts = tree.body[0].body[0].value.parts
    written = [positions.text(part.expression) for part in parts if hasattr(part, "expression")]
    assert written[-2:] == ["x.item()", "x.item() + 1"]
