"""Calling a custom operator: finding what is registered for it, and walking its kernels."""

from __future__ import annotations

from ast import literal_eval
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import libcst as cst

from dynamolint.analysis.domain.bodies import Body, BodyKind, CustomOperator
from dynamolint.analysis.domain.events import CustomOperatorCall
from dynamolint.analysis.domain.frames import EAGER, Frame
from dynamolint.analysis.domain.joins import is_unknown
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.tensors import TENSOR
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Constant,
    External,
    Function,
    Value,
)
from dynamolint.analysis.interpreter import calls, modules, type_hints
from dynamolint.analysis.models.registry import Call, families, models
from dynamolint.analysis.models.torch import bodies
from dynamolint.analysis.models.torch.custom_operators import name_of
from dynamolint.analysis.syntax import locating, registrations
from dynamolint.analysis.syntax.operator_registrations import (
    lines_with_fakes,
    may_define,
    statements_about,
)
from dynamolint.analysis.syntax.schemas import Parameter

families(r"torch\.ops\.(?!(?:aten|prims?|higher_order|_?c10d\w*)\.)\w+\.[\w.]+", "torch.ops.custom")


def _words(name: str, operator: CustomOperator | None) -> list[str]:
    """Return what a statement would call an operator."""
    function = underlying(operator) if operator else None
    own = function.name.rpartition(".")[2] if isinstance(function, Function) else ""
    return [word for word in (name.rpartition(":")[2].partition(".")[0], own) if len(word) > 1]


def _files(run: Run, name: str, operator: CustomOperator | None) -> list[Path]:
    """Return the files that may register for an operator, and not for a namesake of their own."""
    sources, home = run.sources, operator.site.source if operator and operator.site else None
    found = {path for word in _words(name, operator) for path in sources.files_with(word)}
    found |= {home.path} if home else set()
    apart = {path for path in found - run.imports.modules.keys() if may_define(sources.text(path))}
    loaded = [module.source for module in run.imports.modules.values() if module.source]
    rivals = set(apart)
    for source in registrations.imported_by(sources, loaded) if apart else ():
        rivals.discard(source.path)
        if not rivals:
            break
    if home is not None:
        parsed = filter(None, map(sources.parsed, sorted(rivals)))
        rivals -= {one.path for one in parsed if home.path in locating.run_on_import(sources, one)}
    elif len(rivals) == len(found) - 1 == 1 and not any(may_define(one.text) for one in loaded):
        rivals = set()  # code that is not seen imports the only definition
    return sorted(found - rivals)


def _run_registrations(run: Run, name: str, operator: CustomOperator | None) -> None:
    """Other modules are evaluated on demand, and nothing reads the name of a fake kernel."""
    key = (CustomOperator, name, operator)
    if key in run.imports.answers:
        return
    run.imports.answers[key] = UNKNOWN
    for path in _files(run, name, operator):
        source = run.sources.parsed(path)
        for statement in statements_about(source, _words(name, operator)) if source else ():
            if not (module := modules.load(run, path)).is_main:
                modules.run_if_reached(run, module, statement)


def _lacks_fake(run: Run, operator: CustomOperator) -> bool:
    """It is sure only if every registration of a fake kernel nearby was seen to be for another."""
    unnamed = run.compiling.operators.get("")
    if operator.fake or operator.function is UNKNOWN:
        return False
    if unnamed and (unnamed.fake or unnamed.is_decomposed):
        return False
    sources = filter(None, map(run.sources.parsed, _files(run, operator.name, operator)))
    lines = ((str(source.path), line) for source in sources for line in lines_with_fakes(source))
    return run.compiling.lines_of_fakes.issuperset(lines)


@models("torch.ops", "custom")
def _call_by_name(call: Call) -> Value | None:
    run, name = call.frame.run, name_of(External(call.name))
    if call.frame.entry is None or run.is_assuming or not name:
        return None
    _run_registrations(run, name, None)
    run.consult(CustomOperator)
    operator = run.compiling.operators.get(name)
    return call_operator(call.frame, call.node, operator, call.arguments) if operator else None


def _is_default(value: Value | None, parameter: Parameter) -> bool:
    if value is None:
        return True
    with suppress(ValueError, SyntaxError):
        return isinstance(value, Constant) and value.value == literal_eval(parameter.default or "")
    return False


def _as_dispatched(parameters: tuple[Parameter, ...], given: Arguments) -> Arguments:
    """The dispatcher passes by position all that it can, and leaves out defaults at the end."""
    positional, keywords = [], {}
    for position, parameter in enumerate(parameters):
        value = given.get(None if parameter.is_keyword_only else position, parameter.name)
        value = TENSOR if parameter.is_tensor and value and is_unknown(value) else value
        if not parameter.is_keyword_only:
            positional.append(value)
        elif value is not None and not _is_default(value, parameter):
            keywords[parameter.name] = value
    while positional and _is_default(positional[-1], parameters[len(positional) - 1]):
        positional.pop()
    return replace(given, positional=[one or UNKNOWN for one in positional], keywords=keywords)


def _walk(
    frame: Frame, node: cst.CSTNode, operator: CustomOperator, kind: BodyKind, given: Arguments
) -> Value:
    function = (operator.fake if kind == "fake" else None) or operator.function
    if operator.schema is None or is_unknown(function):
        return UNKNOWN
    wrapper = frame.entry.wrapper if frame.entry else None
    definition = bodies.definition_of(function)
    body = Body(kind, operator.label, definition, frame.site(node), wrapper, custom=operator)
    names = [parameter.name for parameter in operator.schema.parameters]
    marked = bodies.with_operands(body, given, names)
    with frame.run.in_mode(EAGER), frame.run.budget.free_of_charge():
        return bodies.walk(frame.at(node), node, body, function, marked)


def call_operator(
    frame: Frame, node: cst.CSTNode, operator: CustomOperator, given: Arguments
) -> Value:
    """Dynamo puts it into the graph. Its kernels are walked only to compare them."""
    run = frame.run
    if frame.entry is None:
        return calls.call(frame, node, operator.function, given)
    if not run.is_assuming:
        _run_registrations(run, operator.name, operator)
        run.consult(CustomOperator)
    if not run.is_assuming and operator.schema and not operator.is_decomposed:
        passed = _as_dispatched(operator.schema.parameters, given)
        real = _walk(frame, node, operator, "kernel", passed)
        lacks_fake = _lacks_fake(run, operator)
        is_known = operator.fake or (lacks_fake and operator.is_own_fake)
        fake = _walk(frame, node, operator, "fake", passed) if is_known else UNKNOWN
        lacks_fake &= not operator.is_own_fake
        frame.emit(node, CustomOperatorCall, operator, passed, lacks_fake, real, fake)
    return type_hints.promised_result(frame, underlying(operator))
