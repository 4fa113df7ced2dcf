"""`torch.compile` and the calls that steer it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import libcst as cst

from dynamolint.analysis.domain.conditions import switching_at
from dynamolint.analysis.domain.events import Compilation
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, is_none, join_all, truth
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.run import DEFINITIONS
from dynamolint.analysis.domain.values import (
    COMPILING,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Arguments,
    Class,
    Decorator,
    Function,
    Object,
    Opaque,
    Value,
)
from dynamolint.analysis.domain.wrappers import COMPILED_IN_PLACE, MODULE, Compiled, Untraced
from dynamolint.analysis.interpreter import attributes
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import environment, stances, switches
from dynamolint.analysis.syntax.sources import Site

COMPILE_OPTIONS = frozenset({"fullgraph", "dynamic", "backend", "mode", "options", "disable"})


def _options(arguments: Arguments) -> dict[str, Value]:
    given = {k: v for k, v in arguments.keywords.items() if k in COMPILE_OPTIONS}
    # A `**settings` that cannot be read may name any backend.
    return {"backend": UNKNOWN, **given} if arguments.more_keywords else given


def make_wrapper(
    label: str, keywords: Mapping[str, Value], frame: Frame, node: cst.CSTNode, target: Value
) -> Value:
    """Return what compiling a target with these options gives. `label` names the way."""
    if truth(keywords.get("disable", FALSE)) or switches.sure_value(frame, environment.DISABLING):
        return target
    default = frame.run.switch(stances.DEFAULT_BACKEND)
    if default and not is_none(default.value):
        keywords = {"backend": default.value if default.is_sure else UNKNOWN, **keywords}
    if isinstance(target, Class) and target.definition is not None:
        return _compile_class(label, keywords, frame, node, target)
    run, site = frame.run, frame.site(node)
    given = join_all(_enabled(_as_before(one, site)) for one in target.options if not is_none(one))
    if isinstance(given, Opaque) and given.name not in ("forward", "step"):
        attributes.learn_base(frame, given, MODULE)
    # Dynamo shares its work between the wrappers of one target, so one stands for them all.
    options = ((name, value.key()) for name, value in keywords.items())
    key = (site, frame.entry is None, frozenset(given.options), *options)
    is_new = key not in run.compiling.made
    if is_new:
        switching = switching_at(frame, node)
        run.compiling.made[key] = Compiled(given, site, label, keywords, frame, switching)
    wrapper = run.compiling.made[key]
    wrapper.is_in_loop |= run.timeline.loop_depth > 0
    if frame.entry is None or not isinstance(given, Function) or given.closure is not None:
        run.footprint.lose_track()
    if frame.entry is None:
        wrapper.is_discarded = frame.discarded is node
        if is_new:
            run.compiling.wrappers.append(wrapper)
            run.calls.news += 1
            run.compiling.pending += [] if run.timeline.is_earlier else [wrapper]
        frame.emit(node, Compilation, wrapper)
    return wrapper


def _enabled(target: Value) -> Value:
    """`torch.compile` takes `disable` off the very function that it is given."""
    is_disabled = isinstance(target, Untraced) and target.breaks
    inner = target.function if isinstance(target, Untraced) and is_disabled else None
    return inner if isinstance(inner, Function) else target


def _as_before(target: Value, site: Site) -> Value:
    """A later round of a loop seems to meet what an earlier one made of another item."""
    is_own = isinstance(target, Compiled) and target.site == site and not target.is_copy
    return target.target if isinstance(target, Compiled) and is_own else target


def _compile_class(
    label: str, keywords: Mapping[str, Value], frame: Frame, node: cst.CSTNode, cls: Class
) -> Value:
    """A decorator that is declared to compile may be put on a whole module class."""
    forward = cls.attributes.get("forward")
    if isinstance(forward, Function):
        cls.attributes["forward"] = make_wrapper(label, keywords, frame, node, forward)
    return cls


def _now_or_as_decorator(
    frame: Frame, node: cst.CSTNode, label: str, keywords: Mapping[str, Value], target: Value | None
) -> Value:
    if target is None or is_none(target):
        return Decorator(partial(make_wrapper, label, keywords))
    return make_wrapper(label, keywords, frame, node, target)


@models("torch", "compile")
def _compile(call: Call) -> Value:
    arguments = call.arguments
    target = arguments.get(0, "model") or arguments.more_positional
    keywords = _options(arguments)
    return _now_or_as_decorator(call.frame, call.node, "torch.compile", keywords, target)


@models("torch._dynamo", "optimize optimize_assert")
@models("torchdynamo", "optimize")
def _optimize(call: Call) -> Value:
    keywords = _options(call.arguments)
    if backend := call.arguments.get(0):
        keywords["backend"] = backend
    if strict := TRUE if call.verb == "optimize_assert" else call.arguments.get(None, "nopython"):
        keywords["fullgraph"] = strict
    return Decorator(partial(make_wrapper, call.name, keywords))


def is_declared_name(frame: Frame, name: str) -> bool:
    """Whether `compile-functions` lists a dotted name, or its end."""
    declared = frame.run.sources.project.settings.compile_functions
    name = name.replace("()", "")
    return any(f".{name}".endswith(f".{written}") for written in declared)


def is_declared_compiler(frame: Frame, function: Function) -> bool:
    """Whether `compile-functions` lists a function with source."""
    sources = frame.run.sources
    if function.name.rpartition(".")[2] not in sources.project.compile_words:
        return False
    modules = sources.imports.module_names(function.source.path)
    return any(is_declared_name(frame, f"{module}.{function.name}") for module in modules)


def compile_as_declared(frame: Frame, node: cst.CSTNode, name: str, arguments: Arguments) -> Value:
    """Treat the call of such a function as one of `torch.compile`."""
    keywords = _options(arguments)
    candidates = [v for v in arguments.positional if constant_of(v, UNKNOWN) is UNKNOWN]
    is_method = "." in name and len(candidates) > 1
    target = candidates[is_method] if candidates else None
    return _now_or_as_decorator(frame, node, name, keywords, target)


@models("torch.nn.Module", "compile")
def _compile_in_place(call: Call) -> Value:
    assert call.receiver is not None
    module = underlying(call.receiver) if isinstance(call.receiver, Compiled) else call.receiver
    keywords = _options(call.arguments)
    wrapper = make_wrapper("Module.compile", keywords, call.frame, call.node, module)
    if isinstance(wrapper, Compiled) and isinstance(module, Object):
        wrapper.is_in_place, wrapper.is_discarded = True, False
        call.frame.run.change(module)
        COMPILED_IN_PLACE.set(module, wrapper)
        attributes.mark_written(call.frame, module)
    return NONE


@models("torch.compiler", "is_compiling")
def _is_compiling(call: Call) -> Value:
    return FALSE if call.frame.entry is None else COMPILING


@models("torch.jit", "is_scripting is_tracing")
@models("torch.compiler", "is_exporting")
@models("torch.onnx", "is_in_onnx_export")
@models("torch._C", "_get_tracing_state")
def _is_another_tracer(call: Call) -> Value:
    return FALSE


@models("triton", "jit")
def _triton_kernel(call: Call) -> Value:
    given = [one for one in call.arguments.values() if isinstance(one, Function)]
    return Untraced(given[0]) if given else Decorator(lambda frame, node, body: Untraced(body))


@models("torch.compiler", "cudagraph_mark_step_begin")
def _mark_step(call: Call) -> Value:
    call.frame.run.footprint.lose_track()
    return NONE


@models("torch.compiler", "reset")
def _reset(call: Call) -> Value:
    run = call.frame.run
    for hook in run.compiling.hooks:
        hook.missed_modes = frozenset()
    run.compiling.traced_modes.clear()
    for loop in run.timeline.loops:
        loop.resets = True
    run.revise(DEFINITIONS)  # everything is traced anew
    return NONE
