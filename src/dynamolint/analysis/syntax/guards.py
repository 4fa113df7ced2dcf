"""What the test of an `if` reads, and what each of its arms sets that outlasts the call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import libcst as cst

from dynamolint.analysis.syntax.function_facts import FunctionFacts
from dynamolint.analysis.syntax.nodes import assigned_targets, statements_of
from dynamolint.project.trees import dotted_name, walk


class Effects(NamedTuple):
    """What a stretch of a function does, by names alone."""

    stored: frozenset[str]
    """The attributes and globals that it sets or stores into."""
    methods: frozenset[str]
    """The methods that it calls."""


class Guarded(NamedTuple):
    """One `if`. The rest of the function counts as the other arm of one that returns."""

    tested: frozenset[str]
    """The names and strings in its test, and in what the variables of that were assigned."""
    arms: dict[bool, Effects]


_GUARDS: WeakKeyDictionary[FunctionFacts, dict[int, Guarded]] = WeakKeyDictionary()
_BODIES: WeakKeyDictionary[FunctionFacts, Effects] = WeakKeyDictionary()


def guarded_by(facts: FunctionFacts, node: cst.If) -> Guarded:
    """Describe an `if` of a function."""
    known = _GUARDS.setdefault(facts, {})
    if id(node) not in known:
        other = [node.orelse] if node.orelse else _after(facts, node)
        arms = {True: _effects(facts, [node.body]), False: _effects(facts, other)}
        known[id(node)] = Guarded(_tested(facts, node.test), arms)
    return known[id(node)]


def effects_of(facts: FunctionFacts) -> Effects:
    """Describe a whole function."""
    if facts not in _BODIES:
        _BODIES[facts] = _effects(facts, [facts.node.body])
    return _BODIES[facts]


def _after(facts: FunctionFacts, node: cst.If) -> list[cst.CSTNode]:
    body = facts.node.body
    statements = list(statements_of(body)) if isinstance(body, cst.BaseSuite) else []
    returns = any(type(one) is cst.Return for one in statements_of(node.body))
    return statements[statements.index(node) + 1 :] if returns and node in statements else []


def _tested(facts: FunctionFacts, test: cst.CSTNode) -> frozenset[str]:
    words = set(_words_in(test))
    variables = words & facts.assigned_once
    for line in (
        statements_of(facts.node.body) if isinstance(facts.node.body, cst.BaseSuite) else ()
    ):
        if type(line) is cst.Assign and dotted_name(line.targets[0].target) in variables:
            words.update(_words_in(line.value))
    return frozenset(words)


def _words_in(node: cst.CSTNode) -> Iterator[str]:
    for part in walk(node):
        if isinstance(part, cst.Name | cst.SimpleString):
            yield part.value if isinstance(part, cst.Name) else part.raw_value


def _effects(facts: FunctionFacts, blocks: Sequence[cst.CSTNode]) -> Effects:
    stored, methods = set[str](), set[str]()
    for part in (below for block in blocks for below in walk(block)):
        if type(part) is cst.Call and type(part.func) is cst.Attribute:
            methods.add(part.func.attr.value)
        elif type(part) is cst.Expr and type(part.value) is cst.Call:  # such as `setattr`
            named = (given.value for given in part.value.args[:2])
            stored.update(one.raw_value for one in named if type(one) is cst.SimpleString)
        for target in assigned_targets(part):
            place = target.value if type(target) is cst.Subscript else target
            if type(place) is cst.Attribute:
                stored.add(place.attr.value)
            elif type(place) is cst.Name and place.value not in facts.local_names:
                stored.add(place.value)
    return Effects(frozenset(stored), frozenset(methods))
