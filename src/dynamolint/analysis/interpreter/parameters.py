"""Binding arguments to parameters, and guessing those that no visible caller passes."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import (
    is_none,
    is_unknown,
    join,
    mapped,
    surely,
    usually,
    widened,
)
from dynamolint.analysis.domain.kinds import defines, defining_class
from dynamolint.analysis.domain.values import (
    BOOL,
    UNKNOWN,
    Arguments,
    Bound,
    Constant,
    Data,
    Function,
    Instance,
    Opaque,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import exactness, expressions, type_hints
from dynamolint.project.trees import dotted_name


def bind(frame: Frame, arguments: Arguments) -> None:
    """Give each parameter of a new frame its value."""
    facts, function = frame.facts, frame.function
    assert facts is not None
    assert function is not None
    variables = frame.scope.variables
    given = arguments.positional
    bound: dict[str, Value] = {}
    for position, parameter in enumerate(facts.named):
        name = parameter.name.value
        is_positional = position < len(facts.positional)
        value = given[position] if is_positional and position < len(given) else None
        value = value or arguments.keywords.get(name)
        if value is not None and dotted_name(parameter.default) in ("True", "False"):
            value = BOOL if surely(value, Data) else value  # a switch is not meant to take one
        elif value is not None:
            value = _refined(frame, parameter, position, value)
        elif (is_positional and arguments.more_positional is not None) or arguments.more_keywords:
            more = arguments.more_positional if is_positional else None
            value = _unseen(frame, parameter, position, more or UNKNOWN)
            frame.unpassed |= {name}
        elif function.is_configured and frame.entry is None:
            value = _unseen(frame, parameter, position, UNKNOWN)
        elif parameter.default is not None:
            value = expressions.evaluate(frame, parameter.default)
        bound[name] = value or UNKNOWN
    variables.update(bound)
    signature = function.node.params
    if isinstance(signature.star_arg, cst.Param):
        extra = given[len(facts.positional) :]
        star = frame.tuple_of(*extra, rest=arguments.more_positional)
        variables[signature.star_arg.name.value] = star
    if signature.star_kwarg is not None:
        table = Table(
            frame.run.timeline.tick(), {}, is_exact=not arguments.more_keywords, is_keywords=True
        )
        table.entries = {
            k: v for k, v in arguments.keywords.items() if k not in facts.keyword_names
        }
        table.rest = UNKNOWN if arguments.more_keywords else None
        variables[signature.star_kwarg.name.value] = table


def _unseen(frame: Frame, parameter: cst.Param, position: int, passed: Value) -> Value:
    if parameter.default is None:
        return _refined(frame, parameter, position, passed)
    default = expressions.evaluate(frame, parameter.default)
    if exactness.is_given_a_batch(frame) and not _may_be_input(frame, parameter, default):
        return default
    if isinstance(default, Constant) and not is_none(default):
        value = widened(default)  # a default is better evidence than an annotation
    else:
        value = join(default, _refined(frame, parameter, position, UNKNOWN))
    return usually(value, default) if _keeps_default(frame, default) else value


def _may_be_input(frame: Frame, parameter: cst.Param, default: Value) -> bool:
    """A batch holds arrays, and lists of dicts such as a detector's targets."""
    if not is_none(default) or parameter.annotation is None:
        return type(default) is not Constant or is_none(default)
    promised = type_hints.promised(frame, parameter.annotation.annotation).options
    listed = (one.rest for one in promised if isinstance(one, Series))
    return any(isinstance(one, Data | Table) for one in promised) or any(
        isinstance(one, Table) for one in listed
    )


def _keeps_default(frame: Frame, default: Value) -> bool:
    """Whether arguments that cannot be read are unlikely to override a default.

    A batch fills the optional inputs of compiled code, but sets no flags. In eager code, `**` is
    how settings are passed, so only a call that is not visible at all says nothing against one.
    """
    if frame.entry is not None:
        return type(default) is Constant and not is_none(default)
    is_configured = frame.function is not None and frame.function.is_configured
    is_unseen = frame.caller is not None and frame.caller.is_caller_unseen
    return type(default) is Constant and (is_configured or is_unseen)


def _refined(frame: Frame, parameter: cst.Param, position: int, value: Value) -> Value:
    if not any(map(is_unknown, value.options)):
        return value
    value = type_hints.refined(frame, value, parameter.annotation)
    is_open = frame.entry is not None and parameter.annotation is None
    if is_open and (guess := frame.run.models.guess_parameter(frame, parameter, position)):
        return mapped(value, lambda one: guess if _is_blank(one) else one)
    return frame.unknown() if value is UNKNOWN else value


def _is_blank(value: Value) -> bool:
    return value is UNKNOWN or (isinstance(value, Opaque) and value.key() is UNKNOWN)


def is_refused(callee: Value, arguments: Arguments) -> bool:
    """Whether a call would raise, since the signature has no place for one of its arguments."""
    given = len(arguments.positional)
    if type(callee) is Instance and not defines(callee, "__call__") and not callee.facts:
        name = callee.cls.main_method
        owner = None if name in callee.attributes else defining_class(callee.cls, name)
        callee, given = owner.attributes[name] if owner else UNKNOWN, given + 1
    elif type(callee) is Bound:
        callee, given = callee.function, given + 1
    if type(callee) is not Function or (
        type(callee.node) is cst.FunctionDef and callee.node.decorators
    ):
        return False
    facts, signature = callee.source.syntax.function(callee.node), callee.node.params
    if given > len(facts.positional) and not isinstance(signature.star_arg, cst.Param):
        return True
    return signature.star_kwarg is None and not facts.keyword_names.issuperset(arguments.keywords)


def is_mismatch(callee: Value, arguments: Arguments) -> bool:
    """Whether one of several candidates, as from a table, is plainly not meant for this call."""
    if not isinstance(callee, Function):
        return False
    facts = callee.source.syntax.function(callee.node)
    for parameter, value in zip(facts.positional, arguments.positional, strict=False):
        wanted = dotted_name(parameter.annotation.annotation) if parameter.annotation else None
        if wanted in ("int", "float", "bool", "str") and surely(value, Data):
            return True
    return False
