"""Accelerate's regional compilation, which compiles the parts of a model one by one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.values import (
    Arguments,
    External,
    Instance,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.models.registry import (
    Call,
)
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.analysis.models.torch.submodules import descendants

ORIGINAL = "_orig_mod"
"""The attribute in which the copy keeps the model."""


def by_regions(
    call: Call, wrap: Callable[[Value], Value], module: Value, above: tuple[Value, ...] = ()
) -> Value:
    """Return a copy whose repeated blocks are compiled, as are the parts that hold none."""
    if len(module.options) > 1:
        return join_all(by_regions(call, wrap, one, above) for one in module.options)
    if above and (not is_module(module) or isinstance(module, Compiled) or module in above):
        return module
    call.machine.get(module, "training")  # which constructs one that unseen code made
    if not any(map(_is_repeated, descendants(call.frame, module))):
        return module if _is_container(module) else wrap(module)
    twin = call.machine.call(External("copy.copy"), Arguments([module]))
    assert isinstance(twin, Instance)
    deeper = partial(by_regions, call, wrap, above=(*above, module))
    step = wrap if _is_repeated(module) else deeper
    twin.attributes = {name: deeper(part) for name, part in twin.attributes.items()}
    held = twin.contents
    if isinstance(held, Series):
        held.items = list(map(step, held.items))
    elif isinstance(held, Table):
        held.entries = {key: step(part) for key, part in held.entries.items()}
    if held is not None and held.rest is not None:
        held.rest = step(held.rest)
    if not above:
        twin.attributes[ORIGINAL] = module
    return twin


def _is_container(module: Value) -> bool:
    """Its items stay uncompiled, since nothing calls the wrapper around it."""
    bases = module.cls.external_bases if isinstance(module, Instance) else ()
    return "torch.nn.ModuleList" in bases or "torch.nn.ModuleDict" in bases


def _is_repeated(module: Value) -> bool:
    held = module.contents if isinstance(module, Instance) else None
    if not isinstance(held, Series) or not _is_container(module):
        return False
    blocks = [*held.items, *filter(None, [held.rest])]
    classes = [block.cls for block in blocks if isinstance(block, Instance)]
    return bool(blocks) and all(classes[0] in cls.ancestors for cls in classes)
