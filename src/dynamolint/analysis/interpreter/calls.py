"""Calls: collecting the arguments, and passing them to whatever the callee is."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_none, join_all, options_of
from dynamolint.analysis.domain.kinds import defines
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Bound,
    Class,
    Decorator,
    Dispatcher,
    Either,
    External,
    Function,
    Instance,
    Method,
    Partial,
    Table,
    Value,
    Wrapper,
)
from dynamolint.analysis.interpreter import (
    attributes,
    classes,
    containers,
    cuts,
    doubts,
    expressions,
    invocation,
    parameters,
)

NO_ARGUMENTS = Arguments()


def evaluate_call(frame: Frame, node: cst.Call) -> Value:
    """Evaluate a call expression."""
    callee = expressions.evaluate(frame, node.func)
    arguments = Arguments([], {})
    for argument in node.args:
        value = expressions.evaluate(frame, argument.value)
        if argument.keyword is not None:
            arguments.keywords[argument.keyword.value] = value
        elif argument.star == "**":
            _add_keywords(frame, arguments, value)
        elif argument.star:
            series = containers.iterate(frame, argument.value, value)
            add_positional(arguments, series.items, series.rest)
        elif arguments.more_positional is None:
            arguments.positional.append(value)
        else:
            add_positional(arguments, [value], None)
    return call(frame, node, callee, arguments)


def call_unseen(frame: Frame, node: cst.CSTNode, callee: Value) -> Value:
    """Call a value as code that is not visible would."""
    inside = Frame(frame.run, frame.module, frame.source, frame.scope)
    inside.is_caller_unseen = True
    return call(inside, node, callee, Arguments.unseen())


def add_positional(arguments: Arguments, items: list[Value], rest: Value | None) -> None:
    """Append known items, and then any number of `rest`, to the positional arguments."""
    if arguments.more_positional is None:
        arguments.positional += items
        arguments.more_positional = rest
    else:
        arguments.more_positional = join_all([arguments.more_positional, *items, rest])


def _add_keywords(frame: Frame, arguments: Arguments, value: Value) -> None:
    table = value
    if not isinstance(table, Table):
        table = Table(0, {}, is_exact=True)
        containers.update(frame, table, value, is_certain=True)
    arguments.keywords.update((k, v) for k, v in table.entries.items() if isinstance(k, str))
    arguments.more_keywords |= table.rest is not None


def call(frame: Frame, node: cst.CSTNode, callee: Value, arguments: Arguments) -> Value:
    """Return what calling a value gives."""
    models = frame.run.models
    if type(callee) is Method:
        return models.call_method(frame, node, callee.receiver, callee.name, arguments)
    if type(callee) is External:
        return models.call(frame, node, callee.name, None, arguments)
    if type(callee) is Bound:
        positional = [callee.receiver, *arguments.positional]
        return call(frame, node, callee.function, arguments.with_positional(positional))
    if type(callee) is Function:
        answer = models.intercept(frame, node, callee, arguments)
        return answer or invocation.invoke(frame, node, callee, arguments)
    if type(callee) is Class:
        return classes.construct(frame, node, callee, arguments)
    if type(callee) is Either:
        return _call_any(frame, node, callee, arguments)
    if defines(callee, "__call__"):
        return call(frame, node, attributes.get(frame, node, callee, "__call__"), arguments)
    answer = models.call_object(frame, node, callee, arguments)
    return answer or _call_plain(frame, node, callee, arguments)


def _call_any(frame: Frame, node: cst.CSTNode, callee: Either, arguments: Arguments) -> Value:
    # Where compiling is optional, walking the original eagerly as well would show nothing.
    wrapped = (made.inner for made in options_of(callee, Wrapper) if made.starts_tracing)
    originals = [one for inner in wrapped if inner is not None for one in inner.options]
    options = [
        one
        for one in callee.options
        if not (one in originals or is_none(one) or parameters.is_mismatch(one, arguments))
    ]
    # What `*` or `**` adds may not be there on every path, and so rules nothing out.
    if type(node) is cst.Call and not any(argument.star for argument in node.args):
        options = [one for one in options if not parameters.is_refused(one, arguments)] or options
    results: list[Value] = []
    for option, choice in zip(options, doubts.choices(node, callee, options), strict=True):
        marks = cuts.marks_of_choice(option, options)
        if cuts.is_recursion(frame, marks):
            continue
        frame.blocks += choice
        with frame.run.timeline.perhaps(), cuts.UnderWay(frame.run, marks):
            results.append(call(frame, node, option, arguments))
        del frame.blocks[len(frame.blocks) - len(choice) :]
    return join_all(results)


def _call_plain(frame: Frame, node: cst.CSTNode, callee: Value, arguments: Arguments) -> Value:
    if isinstance(callee, Partial):
        merged = Arguments([], callee.arguments.keywords | arguments.keywords)
        merged.more_keywords = callee.arguments.more_keywords or arguments.more_keywords
        for part in (callee.arguments, arguments):
            add_positional(merged, part.positional, part.more_positional)
        return call(frame, node, callee.function, merged)
    if isinstance(callee, Decorator):
        frame.run.footprint.lose_track()  # what it has captured is not known
        return callee.apply(frame, node, arguments.get(0) or UNKNOWN)
    if isinstance(callee, Dispatcher):
        return frame.run.models.call_method(frame, node, callee, "__call__", arguments)
    if callee is UNKNOWN and frame.entry is not None and not _is_method_call(frame, node):
        gaps.note(frame, node, "unknown")
    frame.run.models.escape(frame, arguments.values())
    return UNKNOWN


def _is_method_call(frame: Frame, node: cst.CSTNode) -> bool:
    """Whether it is `a.b()` on something other than one of the project's own objects."""
    callee = getattr(node, "func", None)
    if frame.function is None or not isinstance(callee, cst.Attribute):
        return False
    return not options_of(frame.values.get(id(callee.value)), Instance)
