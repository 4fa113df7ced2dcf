"""Calls: collecting the arguments, and passing them to whatever the callee is."""

from __future__ import annotations

from collections.abc import Iterable

import libcst as cst

from dynamolint.analysis import gaps, library, policy
from dynamolint.analysis.events import UntracedCall
from dynamolint.analysis.interpreter import (
    attributes,
    classes,
    containers,
    expressions,
    invocation,
    memos,
    module_calls,
    parameters,
    tracing,
)
from dynamolint.analysis.joins import is_cut_short, is_none, join_all, options_of
from dynamolint.analysis.kinds import defining_class, is_module, underlying
from dynamolint.analysis.library import compiling, switches, transforms
from dynamolint.analysis.state import EAGER, Frame
from dynamolint.analysis.values import (
    UNKNOWN,
    Arguments,
    Bound,
    Class,
    Compiled,
    Decorator,
    Dispatcher,
    Either,
    External,
    Function,
    Functional,
    Instance,
    Method,
    Opaque,
    Partial,
    Series,
    Switcher,
    Table,
    Tensor,
    Transform,
    Untraced,
    Value,
)

NO_ARGUMENTS = Arguments()
_FEW_CALLEES = 3


def evaluate_call(frame: Frame, node: cst.Call) -> Value:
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


def add_positional(arguments: Arguments, items: list[Value], rest: Value | None) -> None:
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
    if type(callee) is Method:
        return library.call_method(frame, node, callee.receiver, callee.name, arguments)
    if type(callee) is External:
        return library.call(frame, node, callee.name, None, arguments)
    if type(callee) is Bound:
        positional = [callee.receiver, *arguments.positional]
        return call(frame, node, callee.function, arguments.with_positional(positional))
    if type(callee) is Function:
        if compiling.is_declared_compiler(frame, callee):
            return compiling.compile_as_declared(frame, node, callee.name, arguments)
        if callee.is_untraced and frame.entry is not None:
            return invocation.promised_result(frame, callee)
        return invocation.invoke(frame, node, callee, arguments)
    if type(callee) is Instance:
        return _call_instance(frame, node, callee, arguments)
    if type(callee) is Class:
        return classes.construct(frame, node, callee, arguments)
    if type(callee) is Opaque:
        return module_calls.call_opaque(frame, node, callee, arguments)
    if type(callee) is Either:
        return _call_any(frame, node, callee, arguments)
    return _call_wrapped(frame, node, callee, arguments)


def _call_any(frame: Frame, node: cst.CSTNode, callee: Either, arguments: Arguments) -> Value:
    run, key = frame.run, None
    # A model from a factory may be any of dozens, and so may each of its parts.
    if frame.entry is not None and not run.is_assuming and len(callee.options) > _FEW_CALLEES:
        key = memos.site_key(run, node, callee, arguments)
        if key in run.memo:
            return run.memo[key]
    results: list[Value] = []
    # Where compiling is optional, walking the original eagerly as well would show nothing.
    compiled = [one for made in options_of(callee, Compiled) for one in made.target.options]
    for option in (one for one in callee.options if one not in compiled):
        if option is UNKNOWN and is_cut_short(callee):
            gaps.note(frame, node, "choices")
            results.append(UNKNOWN)
        elif not is_none(option) and not parameters.is_mismatch(option, arguments):
            with run.perhaps():
                results.append(call(frame, node, option, arguments))
    result = join_all(results)
    if key is not None:
        run.memo[key] = result
    return result


def _call_instance(
    frame: Frame, node: cst.CSTNode, callee: Instance, arguments: Arguments
) -> Value:
    if defining_class(callee.cls, "__call__") is not None:
        return call(frame, node, attributes.get(frame, node, callee, "__call__"), arguments)
    if is_module(callee):
        return module_calls.call_module(frame, node, callee, arguments)
    return UNKNOWN


def _call_wrapped(frame: Frame, node: cst.CSTNode, callee: Value, arguments: Arguments) -> Value:
    if isinstance(callee, Compiled):
        return tracing.call_compiled(frame, node, callee, arguments)
    if isinstance(callee, Partial):
        merged = Arguments([], callee.arguments.keywords | arguments.keywords)
        merged.more_keywords = callee.arguments.more_keywords or arguments.more_keywords
        for part in (callee.arguments, arguments):
            add_positional(merged, part.positional, part.more_positional)
        return call(frame, node, callee.function, merged)
    if isinstance(callee, Decorator):
        return callee.apply(frame, node, arguments.get(0) or UNKNOWN)
    if isinstance(callee, Dispatcher):
        return library.call_method(frame, node, callee, "__call__", arguments)
    if isinstance(callee, Untraced):
        return _call_untraced(frame, node, callee, arguments)
    if isinstance(callee, Transform):
        return transforms.call_transform(frame, node, callee, arguments)
    if isinstance(callee, Functional):
        return transforms.call_functional(frame, node, callee, arguments)
    if isinstance(callee, Switcher):
        return switches.call_switcher(frame, node, callee, arguments)
    if callee is UNKNOWN and frame.entry is not None and not _is_method_call(frame, node):
        gaps.note(frame, node, "unknown")
    escape(frame, arguments.values())
    return frame.tensor() if isinstance(callee, Tensor) else UNKNOWN


def _is_method_call(frame: Frame, node: cst.CSTNode) -> bool:
    """Whether it is `a.b()` on something other than one of the project's own objects."""
    callee = getattr(node, "func", None)
    if frame.function is None or not isinstance(callee, cst.Attribute):
        return False
    return not options_of(frame.values.get(id(callee.value)), Instance)


def _call_untraced(
    frame: Frame, node: cst.CSTNode, callee: Untraced, arguments: Arguments
) -> Value:
    if frame.entry is None:
        return call(frame, node, callee.function, arguments)
    frame.emit(node, UntracedCall, callee)
    if callee.breaks:
        with frame.run.in_mode(EAGER):
            return call(frame.at(node), node, callee.function, arguments)
    return invocation.promised_result(frame, underlying(callee))


def escape(frame: Frame, values: Iterable[Value]) -> None:
    """Note that code which is not walked gets these values, and so may call them."""
    run = frame.run
    if run.is_assuming or all(one.is_called or one.has_escaped for one in run.wrappers):
        return
    level: Iterable[Value | None] = values
    for _ in range(policy.ESCAPE_DEPTH):
        inside: list[Value | None] = []
        for option in [one for value in level if value is not None for one in value.options]:
            if type(option) is Compiled:
                option.has_escaped = True
            elif type(option) is Partial and type(option.function) is Compiled:
                option.function.has_escaped = True
            elif type(option) is Series:
                inside += (*option.items, option.rest)
            elif type(option) is Table:
                inside += (*option.entries.values(), option.rest)
            elif type(option) is Instance and option.construct is None:
                inside += option.attributes.values()
        level = inside
