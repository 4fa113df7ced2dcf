"""PEFT. Its wrapper hands calls and attributes on to the model, so the model stands for it."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.kinds import defines
from dynamolint.analysis.domain.values import Method, Object, Opaque, Value
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.models.registry import Call, models, renames

_UNWRAPPING = "get_base_model merge_and_unload unload"

renames(r"peft(?:\.[a-z_]+)*\.Peft(?:Mixed)?Model(?:For\w+)?", "peft.PeftModel")
renames(r"peft(?:\.[a-z_]+)+\.(get_peft_model|inject_adapter\w+|prepare_model\w+)", r"peft.\1")


@models("peft", "get_peft_model PeftModel")
@models("peft.PeftModel", "from_pretrained")
def _wrap(call: Call) -> Value:
    model = call.argument(0, "model")
    for module in options_of(model, Object):
        for name in _UNWRAPPING.split():
            call.machine.set(module, name, Method(module, name))
        tuner = Opaque(module.born, wraps=module, attributes={"model": module})
        if not defines(module, "base_model") and "base_model" not in module.attributes:
            call.machine.set(module, "base_model", tuner)
    return model


@models(MODULE, _UNWRAPPING)
def _unwrap(call: Call) -> Value | None:
    return call.receiver


@models("peft", "inject_adapter_in_model prepare_model_for_kbit_training")
def _change_in_place(call: Call) -> Value:
    return call.argument(1 if call.verb == "inject_adapter_in_model" else 0, "model")
