"""Walking the function that an operator runs, with its operands marked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.bodies import FORM, SHARES, Body, Form, Operand
from dynamolint.analysis.domain.frames import Frame, Region
from dynamolint.analysis.domain.joins import mapped
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import Arguments, Function, Series, Table, Value
from dynamolint.analysis.interpreter import calls


def definition_of(function: Value) -> cst.FunctionDef | cst.Lambda | None:
    """Return the `def` or lambda inside a callable."""
    inner = underlying(function)
    return inner.node if isinstance(inner, Function) else None


def parameter_names(function: Value) -> list[str]:
    """Return the positional parameters of a plain function."""
    if not isinstance(function, Function):
        return []
    return [one.name.value for one in function.source.syntax.function(function.node).positional]


def _marked(value: Value, operand: Operand | None, places: Iterator[int], depth: int = 0) -> Value:
    """Return a value whose tensors belong to an operand, or to none."""

    def deeper(part: Value) -> Value:
        return _marked(part, operand, places, depth + 1)

    def convert(one: Value) -> Value:
        if type(one) is Tensor:
            dtype = "float" if one.dtype == "float" else ""
            form = operand and Form(next(places), order="contiguous", dtype=dtype)
            return FORM.on(SHARES.on(one, operand), form)
        if type(one) is Series and one.born > 0 and depth < policy.TUPLE_DEPTH:
            rest = one.rest and deeper(one.rest)
            rest = FORM.on(rest, None) if isinstance(rest, Tensor) else rest
            return replace(one, items=list(map(deeper, one.items)), rest=rest)
        if type(one) is Table and one.born > 0 and depth < policy.TUPLE_DEPTH:
            return replace(one, entries={key: deeper(held) for key, held in one.entries.items()})
        return one

    return mapped(value, convert)


def unmarked(value: Value) -> Value:
    """Return what a body gave, as its operator's caller gets it."""
    return _marked(value, None, count())


def with_operands(body: Body, given: Arguments, names: list[str]) -> Arguments:
    """Mark the tensors among arguments. `names` are those of the positional ones, if known."""
    places = count()
    names = names + [""] * len(given.positional)
    pairs = zip(given.positional, names, strict=False)
    return replace(
        given,
        positional=[_marked(value, Operand(name, body), places) for value, name in pairs],
        keywords={k: _marked(v, Operand(k, body), places) for k, v in given.keywords.items()},
    )


def walk(frame: Frame, node: cst.CSTNode, body: Body, function: Value, marked: Arguments) -> Value:
    """Return what a body gives, with its marks."""
    run = frame.run
    region = Region("body", run.timeline.tick(), body)
    with run.in_mode(run.mode._replace(regions=(*run.mode.regions, region))):
        return calls.call(frame, node, function, marked)
