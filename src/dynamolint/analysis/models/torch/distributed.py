"""What torch wraps a module in, or does to it, to shard, replicate, checkpoint or average it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.domain.conditions import Condition, doubts_at
from dynamolint.analysis.domain.events import DistributedCall
from dynamolint.analysis.domain.facts import Fact
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import options_of, truth
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Arguments,
    External,
    Object,
    Opaque,
    Series,
    Value,
)
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.registry import Call, models, renames
from dynamolint.analysis.models.torch.kinds import stock_layers
from dynamolint.analysis.syntax.sources import Site

_IN_PLACE = "fully_shard replicate parallelize_module distribute_module"
_WRAPPING = "FullyShardedDataParallel checkpoint_wrapper offload_wrapper CheckpointWrapper"
_MOVED = f"{_IN_PLACE} {_WRAPPING} apply_activation_checkpointing".replace(" ", "|")

renames(rf"torch\.distributed\.[\w.]+\.({_MOVED})", r"torch.distributed.\1")
renames(r"torch\.nn\.parallel\.distributed\.(\w+)", r"torch.nn.parallel.\1")
renames(r"torch\.distributed\.distributed_c10d\.(\w+)", r"torch.distributed.\1")
renames(r"torch\.distributed\._tensor(\.\w+)", r"torch.distributed.tensor\1")
renames(r"torch\.distributed\.nn\.(?!functional)([a-z_]+)", r"torch.distributed.nn.functional.\1")


class Distribution(NamedTuple):
    """How, where and under which conditions a module was sharded or replicated."""

    how: str
    site: Site
    conditions: tuple[Condition, ...] = ()
    is_flattened: bool = False
    """Its weights are views of one flat parameter."""


DISTRIBUTED = Fact[Distribution]("a module exchanges weights or gradients when it is called")


def note_call(frame: Frame, node: cst.CSTNode, module: Object) -> None:
    """Tell the rules if traced code runs what exchanges a module's weights or gradients."""
    made, wrapper = DISTRIBUTED.of(module), frame.entry.wrapper if frame.entry else None
    if made is None or wrapper is None:
        return
    # The hooks of the compiled module itself run before tracing begins, unless it is torch's own.
    is_outermost = module in wrapper.target.options and frame.function is None
    is_spared = is_outermost and (wrapper.is_in_place or not stock_layers(module))
    if is_spared and made.how == "fully_shard":
        return
    switching = wrapper.switching
    others = (
        one._replace(block=one.block._replace(outcome=not one.block.outcome))
        for one in made.conditions
    )
    if any(other.text in switching.switches for other in others):
        return  # it is compiled on one arm of a test, and sharded on the other
    added = (one for one in made.conditions if one.text not in switching.switches)
    wrapper = replace(wrapper, switching=switching._replace(choices=(*switching.choices, *added)))
    frame.emit(node, DistributedCall, made.how, made.site, wrapper, made.is_flattened)


def wrapper_of(call: Call, module: Value) -> Opaque:
    """Return a module that calls another, and has its attributes."""
    escape(call.frame, [module])
    return Opaque(call.frame.run.timeline.tick(), made_by=call.name, wraps=module, base=MODULE)


@models("torch.distributed", "fully_shard replicate")
def _add_hooks(call: Call) -> Value:
    frame, given = call.frame, call.argument(0, "module")
    made = Distribution(call.verb, frame.site(call.node), doubts_at(frame, call.node))
    listed = [*given.items, given.rest] if isinstance(given, Series) else [given]
    for module in (one for value in listed for one in options_of(value, Object)):
        frame.run.change(module)
        DISTRIBUTED.set(module, made)
    return given


@models("torch.distributed", "parallelize_module distribute_module")
@models("torch.distributed._composable", "checkpoint")
@models("class", "convert_sync_batchnorm")
def _same_module(call: Call) -> Value:
    return call.argument(0, "module")


@models("torch.distributed", "apply_activation_checkpointing")
def _wrap_blocks(call: Call) -> Value:
    return NONE


@models("torch.distributed", _WRAPPING)
@models("torch.nn.parallel", "DistributedDataParallel")
def _wrap(call: Call) -> Value:
    wrapper = wrapper_of(call, call.argument(0, "module"))
    if call.verb.endswith("DataParallel"):
        default = UNKNOWN if call.arguments.more_keywords else FALSE
        keeps_weights = truth(call.arguments.keywords.get("use_orig_params", default))
        is_flattened = call.verb.startswith("Fully") and keeps_weights is False
        made = Distribution(call.verb, call.frame.site(call.node), is_flattened=is_flattened)
        DISTRIBUTED.set(wrapper, made)
    return wrapper


@models("torch.optim.swa_utils", "AveragedModel")
def _average(call: Call) -> Value:
    original = Arguments([call.argument(0, "model")])
    return wrapper_of(call, call.machine.call(External("copy.deepcopy"), original))
