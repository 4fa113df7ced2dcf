"""What the frameworks share that compile a model for their user."""

from __future__ import annotations

from collections.abc import Mapping

from dynamolint.analysis.domain.values import Value
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.models.registry import Call
from dynamolint.analysis.models.torch.compiling import make_wrapper
from dynamolint.analysis.syntax.words import is_used_in_project


def is_mentioned(call: Call, switch: str) -> bool:
    """Whether the project names a switch, which settings that cannot be read may then turn on."""
    sources, spellings = call.frame.run.sources, (switch, switch.replace("_", "-"))
    is_used = any(is_used_in_project(sources, word) for word in spellings)
    return is_used or sources.configs.may_set((switch,))


def kept_wrapper(call: Call, label: str, options: Mapping[str, Value], target: Value) -> Value:
    """Compile for a framework that keeps the wrapper, whatever becomes of the call's result."""
    wrapper = make_wrapper(label, options, call.frame, call.node, target)
    if isinstance(wrapper, Compiled) and call.verb == "__init__":
        wrapper.is_discarded = False
    return wrapper
