"""Where the policy ends a walk. Each cut leaves a gap, or an unknown that says why it is one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.kinds import is_callable
from dynamolint.analysis.domain.machine import Relevance
from dynamolint.analysis.domain.run import OutOfBudgetError, Run
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Class,
    Data,
    Function,
    Instance,
    Opaque,
    Reason,
    Series,
    Table,
    Value,
    Wrapper,
)
from dynamolint.analysis.interpreter import exactness, functions, type_hints
from dynamolint.analysis.syntax.sources import Source


def is_too_deep(frame: Frame, node: cst.CSTNode) -> bool:
    """Whether calls nest deeper than is followed."""
    run = frame.run
    if run.calls.depth <= policy.CALL_DEPTH:
        return False
    run.budget.was_exceeded |= frame.entry is None or frame.entry.wrapper is None
    gaps.note(frame, node, "depth")
    run.footprint.lose_track()
    return True


def marks_of(function: Function, arguments: Arguments) -> dict[Hashable, int]:
    """Return what a call counts as while it is under way, with how many such may be around it."""
    first = arguments.positional[0] if arguments.positional else UNKNOWN
    marks = {id(function.node): policy.RECURSION, (function, first.key()): int(not function.owner)}
    if not any(map(is_callable, first.options)) and not options_of(first, Instance):
        marks[function] = policy.DATA_RECURSION
    return marks


def marks_of_choice(option: Value, options: Sequence[Value]) -> dict[Hashable, int]:
    """Return the same for one of many classes, where a container may seem to hold itself."""
    is_open = type(option) is Class and len(options) > policy.FEW_CLASSES
    return {(marks_of_choice, option): 0} if is_open else {}


def is_recursion(frame: Frame, marks: Mapping[Hashable, int]) -> bool:
    """Whether more calls with one of these marks are under way than the number given for it."""
    for mark, allowed in marks.items():
        beginnings = frame.run.calls.active.get(mark, [])
        if len(beginnings) > allowed:
            frame.run.footprint.lose_track(beginnings[0])
            return True
    return False


class UnderWay:
    """Counts a call under its marks while it is walked."""

    __slots__ = ("_marks", "_run")

    def __init__(self, run: Run, marks: Iterable[Hashable]) -> None:
        self._run, self._marks = run, marks

    def __enter__(self) -> None:
        state, began = self._run.calls, self._run.timeline.tick()
        state.depth += 1
        for mark in self._marks:
            state.active.setdefault(mark, []).append(began)

    def __exit__(self, *error: object) -> None:
        state = self._run.calls
        state.depth -= 1
        for mark in self._marks:
            state.active[mark].pop()


def _is_library_at_work(caller: Frame, function: Function) -> bool:
    """A library's eager code works out what its model does, and has limits of its own."""
    run = caller.run
    return function.source.is_foreign and not (run.is_assuming or run.timeline.is_earlier)


def distance_of(caller: Frame, function: Function) -> int:
    """Return how far an eager call is. One on the way to a compile site is as near as a root."""
    if caller.source.is_foreign and _is_library_at_work(caller, function):
        return 1
    onward = caller.run.calls.onward
    if caller.distance and onward and function.source.syntax.uses(function.node, onward):
        return 1
    return caller.distance + 1


def is_too_far(
    frame: Frame, node: cst.CSTNode, function: Function, arguments: Arguments, distance: int
) -> bool:
    """Eager code is followed only a few calls away from where modules and wrappers are handled."""
    run = frame.run
    if distance > policy.EAGER_DISTANCE or id(function.node) in run.budget.given_up:
        return True
    # Deep in an import or an unseen constructor, a call without a result checks or initialises
    # weights, unless it is given the class of a module, which it may register.
    is_aside = run.timeline.is_earlier and distance > 1 and node is frame.discarded
    return is_aside and not any(type(one) is Class and one.base for one in arguments.values())


def repeats_a_script(
    frame: Frame, node: cst.CSTNode, function: Function, arguments: Arguments
) -> bool:
    """Whether a test only runs one of the program's commands, with settings and no result.

    The script's own walk takes every setting to be open, and so has been down this way.
    """
    commands = frame.run.calls.commands
    return (
        bool(commands)
        and node is frame.discarded
        and f"{function.source.path}:{function.name}" in commands
        and all(_is_plain(value, policy.ESCAPE_DEPTH) for value in arguments.values())
    )


def _is_plain(value: Value | None, depth: int) -> bool:
    for one in value.options if value else ():
        parts: Iterable[Value | None] = ()
        if isinstance(one, Series):
            parts = (*one.items, one.rest)
        elif isinstance(one, Table):
            parts = (*one.entries.values(), one.rest)
        elif isinstance(one, Instance | Opaque):
            parts = one.attributes.values()
        if one.known_base or isinstance(one, Data) or is_callable(one):
            return False
        if not all(depth and _is_plain(part, depth - 1) for part in parts):
            return False
    return True


def is_walked_too_often(frame: Frame, function: Function, relevance: Relevance | None) -> bool:
    """Count a walk of a function, and return whether that is one too many."""
    walks, key = frame.run.calls.walks, (id(function.node), frame.entry)
    walks[key] += 1
    if frame.entry is not None:
        return walks[key] > policy.TRACED_WALKS
    if relevance == "builds" or id(function.node) in frame.run.calls.factories:
        return walks[key] > policy.BUILDING_WALKS
    if exactness.is_trusted(frame) and function.source.is_foreign:
        return walks[key] > policy.BUILDING_WALKS
    is_costly = frame.run.calls.spent[id(function.node)] > policy.EAGER_STATEMENTS
    return walks[key] > (policy.SURE_WALKS if is_costly else policy.EAGER_WALKS)


def charged(frame: Frame, function: Function, walk: Callable[[], Value]) -> Value:
    """Count the statements of an eager call against its function, and note what it gives."""
    run = frame.run
    allowance = run.budget.allowance
    result = walk()
    run.calls.spent[id(function.node)] += allowance - run.budget.allowance
    if any(map(is_part_of_model, result.options)):
        run.calls.factories.add(id(function.node))
    return result


def is_part_of_model(value: Value) -> bool:
    """Whether it is a module, the class of one, or a compiled object."""
    return bool(value.known_base or value.starts_tracing or (type(value) is Class and value.base))


def unfollowed(frame: Frame, node: cst.CSTNode, function: Function, arguments: Arguments) -> Value:
    """Return the result of a call that a limit keeps from being walked."""
    gaps.note(frame, node, "repeated", function.name)
    frame.run.models.escape(frame, arguments.values())
    if _is_library_at_work(frame, function):
        exactness.leave_open(frame, arguments.values())
    unknown = Opaque(frame.run.timeline.tick(), cut=Reason("limit", function.name))
    return type_hints.promised_result(frame, function, unknown)


def _is_assumed(frame: Frame, source: Source) -> bool:
    return source is frame.run.compiling.assumed_source


def is_inherited(frame: Frame, function: Function) -> bool:
    """Whether a function is from another file than the one whose modules are assumed."""
    frame.run.footprint.probes[_is_assumed, function.source] = None
    return not _is_assumed(frame, function.source)


def allowance_for(frame: Frame, node: cst.CSTNode, function: Function, distance: int) -> int | None:
    """Return the statements that a distant call may take, or None if it has no limit of its own."""
    run = frame.run
    if distance and _is_library_at_work(frame, function):
        return None if frame.distance and frame.source.is_foreign else policy.LIBRARY_STATEMENTS
    if distance != (1 if run.timeline.is_earlier else 2):
        return None
    if run.is_assuming and node is frame.discarded and is_inherited(frame, function):
        return policy.INHERITED_STATEMENTS
    return policy.STATEMENTS_AT_IMPORT if run.timeline.is_earlier else policy.DISTANT_STATEMENTS


def within(
    allowance: int,
    frame: Frame,
    node: cst.CSTNode,
    function: Function,
    arguments: Arguments,
    walk: Callable[[], Value],
) -> Value:
    """Give up on a long eager call that builds no module: it is validation or documentation."""
    budget = frame.run.budget
    outer, budget.allowance = budget.allowance, allowance
    try:
        return walk()
    except OutOfBudgetError:
        if budget.left < 0:
            raise
        budget.given_up.add(id(function.node))
        if _is_library_at_work(frame, function):
            exactness.leave_open(frame, arguments.values())
        return unfollowed(frame, node, function, Arguments())
    finally:
        budget.allowance = outer - (allowance - budget.allowance)


def stepped_over(frame: Frame, function: Function) -> Value | None:
    """In the `modules` scope, return what another file's decorator wraps, if it has been seen."""
    signature = function.node.params
    is_forwarding = signature.star_kwarg is not None and isinstance(signature.star_arg, cst.Param)
    if not (is_forwarding and function.closure and is_inherited(frame, function)):
        return None
    # A wrapper may name itself, as to keep a count on its own attribute.
    held = (value for value in functions.captured_by(function).values() if value is not function)
    inner = [value for value in held if isinstance(value, Function | Wrapper)]
    if len(inner) != 1 or is_recursion(frame, {(stepped_over, function): policy.RECURSION}):
        return None
    frame.run.footprint.lose_track(function.closure.born)
    walks = frame.run.calls.walks
    walks[id(function.node)] += 1
    return inner[0] if walks[id(function.node)] > policy.WRAPPER_WALKS else None
