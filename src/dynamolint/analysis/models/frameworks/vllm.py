"""vLLM, which compiles the `forward` of each class under its decorator as one graph, once."""

from __future__ import annotations

from functools import partial

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.values import TRUE, Class, Decorator, Value
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch.compiling import make_wrapper

ROOT_WORDS = ("support_torch_compile",)


@models("vllm.compilation.decorators", "support_torch_compile")
def _support_compile(call: Call) -> Value:
    cls = call.arguments.get(0, "cls")
    decorate = partial(_decorate, call)
    return decorate(call.frame, call.node, cls) if cls else Decorator(decorate)


def _decorate(call: Call, frame: Frame, node: cst.CSTNode, cls: Value) -> Value:
    if isinstance(cls, Class):
        make_wrapper(call.verb, {"fullgraph": TRUE}, frame, node, cls)
        # The engine makes the instances and calls them, out of sight.
        for wrapper in options_of(cls.attributes.get("forward"), Compiled):
            wrapper.receiver = call.machine.unseen(cls)
            wrapper.has_guards = False
    return cls
