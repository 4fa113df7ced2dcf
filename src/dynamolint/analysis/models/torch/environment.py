"""The variables of the environment by which a program steers the compiler."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.values import BOOL, NONE, Constant, Switch, Table, Value
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import switches
from dynamolint.analysis.models.torch.flags import DYNAMO

DISABLING = "TORCHDYNAMO_DISABLE"
"""`torch.compile` reads this one each time. The others are read when Dynamo is imported."""
_FLAGS = {
    "TORCH_COMPILE_DISABLE": "disable",
    "TORCHDYNAMO_SUPPRESS_ERRORS": "suppress_errors",
    "TORCHDYNAMO_CAPTURE_SCALAR_OUTPUTS": "capture_scalar_outputs",
    "TORCHDYNAMO_CAPTURE_DYNAMIC_OUTPUT_SHAPE_OPS": "capture_dynamic_output_shape_ops",
}


def set_variable(frame: Frame, node: cst.CSTNode, key: Value, value: Value) -> None:
    """Note that the program sets a variable, if that is one of the compiler's."""
    name, text = str(constant_of(key)), constant_of(value)
    if name != DISABLING and (name not in _FLAGS or _is_too_late(frame, node)):
        return
    is_on = bool(text) if name == "TORCHDYNAMO_SUPPRESS_ERRORS" else text == "1"
    switch = Switch(Constant(is_on) if isinstance(text, str) else BOOL, frame.site(node))
    switches.put(frame, DISABLING if name == DISABLING else DYNAMO + _FLAGS[name], switch)


def _is_too_late(frame: Frame, node: cst.CSTNode) -> bool:
    """`import torch` alone does not import Dynamo."""
    line = frame.site(node).place.line
    before = (
        one.node
        for one in frame.source.syntax.top_level.imports
        if frame.function is not None or frame.site(one.node).place.line < line
    )
    is_imported = any("torch._dynamo" in frame.source.syntax.positions.text(one) for one in before)
    has_compiled = bool(frame.run.compiling.wrappers) and not frame.run.timeline.is_earlier
    return is_imported or has_compiled


@models("os.environ", "setdefault")
def _set(call: Call) -> None:
    set_variable(call.frame, call.node, call.argument(0, "key"), call.argument(1, "value"))


@models("os.environ", "pop")
def _remove(call: Call) -> None:
    if constant_of(call.argument(0, "key")) == DISABLING:
        set_variable(call.frame, call.node, call.argument(0, "key"), Constant(""))


@models("os.environ", "update")
def _update(call: Call) -> Value:
    first = call.argument(0)
    entries = first.entries.items() if isinstance(first, Table) else ()
    for key, value in (*entries, *call.arguments.keywords.items()):
        set_variable(call.frame, call.node, Constant(key), value)
    return NONE
