"""Whether a compiled call is sure to have no backward pass."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import truth
from dynamolint.analysis.domain.tensor_facts import are_without_gradient
from dynamolint.analysis.domain.values import Arguments, External, Function, Object, Scope, Value
from dynamolint.analysis.domain.wrappers import FROZEN, Compiled, Switcher
from dynamolint.analysis.interpreter import names
from dynamolint.analysis.models.torch import submodules, switches

_LIBRARIES_WITHOUT_WEIGHTS = ("torch", "builtins", "math", "numpy", "einops")


def is_inference(frame: Frame, wrapper: Compiled, arguments: Arguments) -> bool:
    """Whether gradients are off, or neither the arguments nor the code has a use for one."""
    if not switches.has_gradients(frame) or all(map(_turns_off, wrapper.target.options)):
        return True
    return are_without_gradient(arguments.values()) and (
        arguments.more_positional is None
        and not arguments.more_keywords
        and _trains_nothing(frame, wrapper.target, set())
    )


def _turns_off(target: Value) -> bool:
    mode = target.switches.get(switches.GRADIENT_MODE) if isinstance(target, Switcher) else None
    return mode is not None and truth(mode.value) is False


def _trains_nothing(frame: Frame, value: Value, seen: set[int]) -> bool:
    """Whether calling or reading this surely brings in no tensor that needs a gradient."""
    match value:
        case Function() if id(value) in seen:
            return True
        case Function():
            seen.add(id(value))
            return all(_trains_nothing(frame, used, seen) for used in _used_by(frame, value))
        case Compiled():
            return _trains_nothing(frame, value.target, seen)
        case External():
            return value.name.partition(".")[0] in _LIBRARIES_WITHOUT_WEIGHTS
        case Object():
            modules = submodules.descendants(frame, value)
            return all(FROZEN.of(module) for module in modules if isinstance(module, Object))
    return are_without_gradient([value])


def _used_by(frame: Frame, function: Function) -> list[Value]:
    """Return the globals, the captured variables and the defaults of a function."""
    facts = function.source.syntax.function(function.node)
    inside = Frame(frame.run, function.module, function.source, Scope(parent=function.closure))
    defaults = [p.default for p in facts.named if isinstance(p.default, cst.Name)]
    return [names.load(inside, name) for name in (*map(cst.Name, facts.free_names), *defaults)]
