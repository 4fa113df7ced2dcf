"""Decorators that check a function's arguments against its annotations on every call."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import library_name
from dynamolint.analysis.domain.values import (
    NONE,
    Arguments,
    Class,
    Constant,
    Decorator,
    Function,
    Scope,
    Value,
)
from dynamolint.analysis.interpreter import calls, expressions
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import origins
from dynamolint.analysis.models.torch.object_calls import CHECKED_BY
from dynamolint.project.trees import dotted_name

# beartype checks one item of these, which it picks at random.
_SAMPLED = ("builtins.list", "typing.Sequence", "collections.abc.Sequence")


@models("beartype", "beartype")
@models("typeguard", "typechecked")
@models("pydantic", "validate_call validate_arguments")
def _check_calls(call: Call) -> Value | None:
    checker, given = call.name.partition(".")[0], call.arguments.get(0)
    if "conf" in call.arguments.keywords:
        return None  # that may switch it off
    if given is None:
        return Decorator(partial(_checked, checker))
    return _checked(checker, call.frame, call.node, given)


@models("jaxtyping", "jaxtyped")
def _jaxtyped(call: Call) -> Value:
    checker, given = call.arguments.keywords.get("typechecker", NONE), call.arguments.get(0)

    def apply(frame: Frame, node: cst.CSTNode, target: Value) -> Value:
        # What typeguard checks there depends on its release.
        is_known = library_name(checker) == "beartype.beartype"
        checked = calls.call(frame, node, checker, Arguments([target])) if is_known else target
        return checked if isinstance(checked, Function) else target

    return Decorator(apply) if given is None else apply(call.frame, call.node, given)


def _checked(checker: str, frame: Frame, node: cst.CSTNode, target: Value) -> Value:
    if isinstance(target, Class):
        for name, member in target.attributes.items():
            if isinstance(member, Function):
                target.attributes[name] = _checked(checker, frame, node, member)
    if not isinstance(target, Function) or not isinstance(target.node, cst.FunctionDef):
        return target
    home = Frame(frame.run, target.module, target.source, Scope())
    parameters = target.source.syntax.function(target.node).named
    hints = filter(None, (*(one.annotation for one in parameters), target.node.returns))
    heads = [_head(home, hint.annotation) for hint in hints]
    if any(head.startswith("jaxtyping.") for head in heads) and checker == "beartype":
        checker = "jaxtyping"
    elif not heads or (checker == "beartype" and not any(head in _SAMPLED for head in heads)):
        return target
    return replace(target, attributes={**target.attributes, CHECKED_BY: Constant(checker)})


def _head(frame: Frame, hint: cst.BaseExpression) -> str:
    """Return the name before the brackets of an annotation, or of the alias that it names."""
    if isinstance(hint, cst.Name):
        hint = origins.assigned(frame, hint.value) or hint
    if not isinstance(hint, cst.Subscript) or not (written := dotted_name(hint.value)):
        return ""
    if written.endswith("Tuple"):
        return ""  # the analysis knows `typing.Tuple` as a list
    return library_name(expressions.evaluate(frame, hint.value)) or ""
