"""The argument or setting with which a library's user can keep out of one of its branches."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from operator import is_not

import libcst as cst

from dynamolint.analysis.domain.paths import Route, Step, last_stretch, quoted
from dynamolint.analysis.domain.values import Function
from dynamolint.analysis.syntax.branches import Test, needed_parts, tests_on_way
from dynamolint.analysis.syntax.sources import Site
from dynamolint.project.trees import dotted_name, walk

_Way = list[tuple[Step, cst.CSTNode]]
"""The calls that lead through a library to a test, and then that test."""


def avoidance_of(route: Route) -> str:
    """Return such advice for the library code at the end of a route, or an empty string."""
    steps: list[Step] = []
    for step in last_stretch(route):
        if step.function is not None:
            steps = [*steps, step] if step.site.source.is_foreign else []
    called = (step.function for step in steps if step.function)
    # A decorator's wrapper passes on what the user gives to the function below it.
    front = next((one for one in called if not _is_wrapper(one)), None)
    assumed = [
        (step, (block.node, block.outcome))
        for step in steps
        for block in step.blocks
        if block.outcome is not None and not block.choice
    ]
    around = [(step, test) for step in steps for test in _tests_around(step)]
    for step, test in (*reversed(assumed), *reversed(around)):
        above = takewhile(partial(is_not, step), steps)
        way = [*((one, one.site.node) for one in above), (step, test[0])]
        for needed in needed_parts(*test):
            if front and (advice := _advice(way, front, *needed)):
                return advice
    return ""


def _is_wrapper(function: Function) -> bool:
    return isinstance(function.node.params.star_arg, cst.Param)


def _tests_around(step: Step) -> Iterator[Test]:
    """A test that the user's own values decide leaves no condition, but is as easily changed."""
    syntax = step.site.source.syntax
    if step.function is not None:
        yield from tests_on_way(syntax, step.function.node.body, step.site.place[1:3])


def _advice(way: _Way, front: Function, test: cst.CSTNode, outcome: bool) -> str:
    step, subject, is_none = way[-1][0], test, None
    if isinstance(test, cst.Comparison):
        subject, link = test.left, test.comparisons[0]
        if dotted_name(link.comparator) == "None":
            is_none = isinstance(link.operator, cst.Is | cst.Equal) is outcome
        elif any(_is_variable(part) for part in walk(link.comparator)):
            return ""
    assert step.function is not None
    if setting := _setting(subject, step.function, front):
        if is_none is not None:
            return f"give {setting} a value" if is_none else f"set {setting} to `None`"
        if subject is test:
            return f"turn {setting} {'off' if outcome else 'on'}"
        written = quoted(Site(step.site.source, test))
        return f"change {setting} so that `{written}` is {'false' if outcome else 'true'}"
    name = dotted_name(subject) or ""
    is_theirs = name in _parameters(step.function) and all(_hands_on(*one, name) for one in way)
    given = _optional(front).get(name) if is_theirs else None
    if given is not None and is_none is not None:
        is_main_input = name in [one for one in _parameters(front) if one != "self"][:1]
        return "" if is_main_input else f"pass `{name}`" if is_none else f"leave out `{name}`"
    is_switch = subject is test and dotted_name(given) in ("True", "False", "None")
    return f"pass `{name}={not outcome}`" if is_switch else ""


def _hands_on(step: Step, node: cst.CSTNode, name: str) -> bool:
    """Whether a call or a test still has the argument of this name that its function was given."""
    assert step.function is not None
    span = step.site.source.syntax.positions.span
    is_replaced = any(
        isinstance(one, cst.Assign)
        and dotted_name(one.targets[0].target) == name
        and span(one)[2:] <= span(node)[:2]
        and not _uses(one.value, name)
        for one in walk(step.function.node.body)
    )
    given = node.args if isinstance(node, cst.Call) else None
    is_passed = given is None or any(one.star or _uses(one.value, name) for one in given)
    return is_passed and not is_replaced


def _uses(node: cst.CSTNode, name: str) -> bool:
    return any(isinstance(part, cst.Name) and part.value == name for part in walk(node))


def _is_variable(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Name) and node.value not in ("True", "False", "None")


def _parameters(function: Function) -> dict[str, cst.BaseExpression | None]:
    named = function.source.syntax.function(function.node).named
    return {parameter.name.value: parameter.default for parameter in named}


def _optional(function: Function) -> dict[str, cst.BaseExpression]:
    return {name: default for name, default in _parameters(function).items() if default}


def _setting(subject: cst.CSTNode, function: Function, front: Function) -> str:
    """Return the words for a field of a config, or for an argument of the user's constructor."""
    if field := _field_of_config(subject):
        return field
    holder, _, name = (dotted_name(subject) or "").partition(".")
    init = function.owner.attributes.get("__init__") if function.owner else None
    if holder != "self" or not isinstance(init, Function):
        return ""
    stored = [
        statement.value
        for statement in walk(init.node.body)
        if isinstance(statement, cst.Assign)
        and dotted_name(statement.targets[0].target) == f"self.{name}"
    ]
    if len(stored) != 1:
        return ""
    given = dotted_name(stored[0])
    is_argument = function.owner is front.owner and given in _parameters(init)
    return f"the constructor's `{given}`" if is_argument else _field_of_config(stored[0])


def _field_of_config(node: cst.CSTNode) -> str:
    match node:
        case cst.Attribute(value=holder, attr=cst.Name(value=name)):
            pass
        case cst.Call(
            func=cst.Name(value="getattr"),
            args=[cst.Arg(value=holder), cst.Arg(value=cst.SimpleString(raw_value=name)), *_],
        ):
            pass
        case _:
            return ""
    is_config = (dotted_name(holder) or "").removeprefix("self.") in ("config", "cfg")
    return f"the config's `{name}`" if is_config else ""
