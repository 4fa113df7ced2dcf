"""What torch wraps a module in, or does to it, to shard, replicate, checkpoint or average it."""

from __future__ import annotations

from dynamolint.analysis.domain.values import NONE, Arguments, External, Opaque, Value
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.registry import Call, models, renames

_IN_PLACE = "fully_shard replicate parallelize_module distribute_module"
_WRAPPING = "FullyShardedDataParallel checkpoint_wrapper offload_wrapper CheckpointWrapper"
_MOVED = f"{_IN_PLACE} {_WRAPPING} apply_activation_checkpointing".replace(" ", "|")

renames(rf"torch\.distributed\.[\w.]+\.({_MOVED})", r"torch.distributed.\1")
renames(r"torch\.nn\.parallel\.distributed\.(\w+)", r"torch.nn.parallel.\1")


def wrapper_of(call: Call, module: Value) -> Opaque:
    """Return a module that calls another, and has its attributes."""
    escape(call.frame, [module])
    return Opaque(call.frame.run.timeline.tick(), made_by=call.name, wraps=module, base=MODULE)


@models("torch.distributed", _IN_PLACE)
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
    return wrapper_of(call, call.argument(0, "module"))


@models("torch.optim.swa_utils", "AveragedModel")
def _average(call: Call) -> Value:
    original = Arguments([call.argument(0, "model")])
    return wrapper_of(call, call.machine.call(External("copy.deepcopy"), original))
