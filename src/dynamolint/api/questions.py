"""Questions that several rules ask, and that need a context."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.values import Value
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.api.context import Context
from dynamolint.project.trees import dotted_name, walk


def module_wrappers(value: Value, context: Context) -> list[Compiled]:
    """Return the wrappers of modules that `value` may be."""
    wrappers = [wrapper for wrapper in options_of(value, Compiled) if is_module(wrapper)]
    # Where compiling is optional, a file that knows of `_orig_mod` tells the two cases apart.
    is_handled = wrappers and len(value.options) > 1 and context.file_uses("_orig_mod")
    return [] if is_handled else wrappers


def wrapper_name(context: Context) -> str:
    """Return what the present node calls a compiled module, or `model` if it has no name there."""
    held = (part for part in walk(context.node) if options_of(context.value(part), Compiled))
    return next(filter(None, map(dotted_name, held)), "model")
