"""Defining custom operators, and registering their kernels, in each of torch's spellings."""

from __future__ import annotations

import re
from collections.abc import Callable

import libcst as cst

from dynamolint.analysis.domain.bodies import CustomOperator
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_none
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Decorator,
    External,
    Function,
    Opaque,
    Series,
    Value,
)
from dynamolint.analysis.models.registry import Call, models, renames
from dynamolint.analysis.syntax.schemas import Parameter, Schema, parse_schema
from dynamolint.project.trees import dotted_name

renames(r"torch\._library(?:\.custom_ops|\.triton)?\.(custom_op|triton_op)", r"torch.library.\1")

_LIBRARY = "torch.library.Library"
_THROUGH_OPS = re.compile(r"torch\.ops\.(\w+)\.(\w+)(?:\.default|(\.\w+))?")
_FOR_ALL_DEVICES = ("default", "CompositeExplicitAutograd")
_FOR_DEVICES = ("cpu", "cuda", "xpu", "mps", "privateuse1")


def name_of(given: Value, library: Value | None = None) -> str:
    """Return `namespace::name` for any way to name an operator, or nothing if it is not known."""
    if isinstance(given, CustomOperator):
        return given.name
    if isinstance(given, External) and (match := _THROUGH_OPS.fullmatch(given.name)):
        return f"{match[1]}::{match[2]}{match[3] or ''}"
    text = constant_of(given)
    name = text.partition("(")[0].strip() if isinstance(text, str) else ""
    if not name or "::" in name:
        return name
    return f"{library.detail}::{name}" if isinstance(library, Opaque) and library.detail else ""


def _operator(run: Run, given: Value, library: Value | None = None) -> CustomOperator:
    """Return the operator that is about to change. All that have no known name share one."""
    run.revise(CustomOperator)
    if isinstance(given, CustomOperator):
        return given
    name = name_of(given, library)
    return run.compiling.operators.setdefault(name, CustomOperator(UNKNOWN, name=name))


def _now_or_as_decorator(function: Value | None, use: Callable[[Value], Value]) -> Value:
    if function is None or is_none(function):
        return Decorator(lambda frame, node, given: use(given))
    return use(function)


def _schema_of(function: Value, mutated: Value) -> Schema | None:
    """Infer a schema as `custom_op` does."""
    if not (isinstance(function, Function) and isinstance(function.node, cst.FunctionDef)):
        return None
    syntax = function.source.syntax
    facts, text = syntax.function(function.node), syntax.positions.text
    is_listed = isinstance(mutated, Series) and mutated.rest is None
    written = list(map(constant_of, mutated.items)) if isinstance(mutated, Series) else []

    def described(parameter: cst.Param) -> Parameter:
        name, annotation = parameter.name.value, parameter.annotation
        is_tensor = annotation and (dotted_name(annotation.annotation) or "").endswith("Tensor")
        is_written = not is_listed or name in written or None in written
        is_keyword_only = parameter not in facts.positional
        default = text(parameter.default) if parameter.default else None
        return Parameter(name, bool(is_tensor), default, is_keyword_only, is_written)

    returns = function.node.returns
    is_none_returned = returns is None or dotted_name(returns.annotation) == "None"
    return Schema(tuple(map(described, facts.named)), is_none_returned)


@models("torch.library", "custom_op triton_op")
def _custom_op(call: Call) -> Value:
    run, name = call.frame.run, name_of(call.argument(0, "name"))

    def define(function: Value) -> Value:
        run.revise(CustomOperator)
        made = CustomOperator(function, name=name, site=call.frame.site(call.node))
        made.schema = _schema_of(underlying(function), call.argument(None, "mutates_args"))
        made.is_checked, made.is_decomposed = True, call.verb == "triton_op"
        if name:
            earlier = run.compiling.operators.get(name)
            made.fake = earlier.fake if earlier and earlier.site is None else None
            run.compiling.operators[name] = made
        return made

    return _now_or_as_decorator(call.arguments.get(1, "fn"), define)


@models("torch.library", "Library _scoped_library")
def _library(call: Call) -> Value:
    library, namespace = call.frame.unknown(made_by=_LIBRARY), constant_of(call.argument(0, "ns"))
    library.detail = namespace if isinstance(namespace, str) else ""
    return library


def _define(call: Call, name: Value, schema: Value, library: Value | None) -> CustomOperator:
    operator, text = _operator(call.frame.run, name, library), constant_of(schema)
    operator.schema = parse_schema(text) if isinstance(text, str) else None
    operator.site = call.frame.site(call.node)
    return operator


@models(f"{_LIBRARY}()", "define")
def _define_in_library(call: Call) -> Value:
    _define(call, call.argument(0, "schema"), call.argument(0, "schema"), call.receiver)
    return UNKNOWN


@models("torch.library", "define")
def _define_by_name(call: Call) -> Value:
    first, schema = call.argument(0, "qualname"), call.argument(1, "schema")
    if isinstance(first, Opaque):  # the older form, which decorates a kernel for every tensor
        _define(call, schema, schema, first)
        return _register(call, _operator(call.frame.run, schema, first), [""], None)
    _define(call, first, schema, None)
    return NONE


def _note_fake(frame: Frame, node: cst.CSTNode) -> None:
    place = frame.site(node).place
    lines = range(place.line, place.end_line + 1)
    frame.run.compiling.lines_of_fakes.update((place.path, line) for line in lines)


def _register(
    call: Call, operator: CustomOperator, keys: list[object], function: Value | None
) -> Value:
    def register(kernel: Value) -> Value:
        call.frame.run.revise(CustomOperator)
        for key in keys:
            if key in ("Meta", "meta"):
                operator.fake = kernel
                _note_fake(call.frame, call.node)
            elif key in _FOR_ALL_DEVICES:
                operator.function, operator.is_own_fake = kernel, True
            elif str(key).lower() not in _FOR_DEVICES:
                operator.is_decomposed = True
            elif operator.function is UNKNOWN:
                operator.function = kernel
        return kernel

    return _now_or_as_decorator(function, register)


def _keys(given: Value | None) -> list[object]:
    listed = given.items if isinstance(given, Series) else [given] if given else []
    return [constant_of(one) for one in listed] or [""]


@models(f"{_LIBRARY}()", "impl")
def _implement_in_library(call: Call) -> Value:
    operator = _operator(call.frame.run, call.argument(0, "op_name"), call.receiver)
    keys = _keys(call.arguments.get(2, "dispatch_key"))
    return _register(call, operator, keys, call.argument(1, "fn"))


@models("torch.library", "impl")
def _implement(call: Call) -> Value:
    run, given, first = call.frame.run, call.arguments, call.argument(0, "qualname")
    if isinstance(first, Opaque):
        operator = _operator(run, call.argument(1, "name"), first)
        return _register(call, operator, _keys(given.get(2, "dispatch_key")), None)
    return _register(
        call, _operator(run, first), _keys(given.get(1, "types")), given.get(2, "func")
    )


@models("torch.library", "register_fake impl_abstract")
@models(f"{_LIBRARY}()", "_register_fake")
def _register_fake(call: Call) -> Value:
    named = call.arguments.get(0, "op") or call.argument(None, "qualname")
    function = call.arguments.get(1, "func") or call.arguments.get(None, "fn")
    return _register(call, _operator(call.frame.run, named, call.receiver), ["Meta"], function)


@models("custom_op", "register_fake")
def _register_own_fake(call: Call) -> Value | None:
    if not isinstance(call.receiver, CustomOperator):
        return None
    return _register(call, call.receiver, ["Meta"], call.argument(0, "fn"))
