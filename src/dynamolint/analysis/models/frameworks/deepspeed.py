"""DeepSpeed, whose engine calls the model, and compiles it in place when it is told to."""

from __future__ import annotations

from dynamolint.analysis.domain.values import UNKNOWN, Value
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch.distributed import wrapper_of


@models("deepspeed", "initialize")
def _initialize(call: Call) -> Value:
    engine = wrapper_of(call, call.argument(1, "model"))
    return call.frame.tuple_of(engine, UNKNOWN, UNKNOWN, UNKNOWN)
