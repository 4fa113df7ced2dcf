"""fvcore's registry, and those that detectron2 makes with it."""

from __future__ import annotations

from dynamolint.analysis.domain.values import NONE, STR, Arguments, Table, Value
from dynamolint.analysis.models import library_registries as registries
from dynamolint.analysis.models.registry import Call, library_classes, models, renames

_BUILDERS = {
    "build_model": "META_ARCH_REGISTRY",
    "build_backbone": "BACKBONE_REGISTRY",
    "build_roi_heads": "ROI_HEADS_REGISTRY",
    "build_sem_seg_head": "SEM_SEG_HEADS_REGISTRY",
    "build_proposal_generator": "PROPOSAL_GENERATOR_REGISTRY",
}

renames(r"(?:fvcore\.common|detectron2\.utils)\.registry\.Registry", "fvcore.Registry")
# detectron2's own registries go by name, as in `detectron2.get.BACKBONE_REGISTRY`.
renames(r"detectron2\.(?:\w+\.)*(\w+_REGISTRY)\.(register|get)", r"detectron2.\2.\1")
renames(rf"detectron2\.modeling\.(?:\w+\.)*({'|'.join(_BUILDERS)})", r"detectron2.\1")
library_classes("fvcore", "Registry")


def _table(call: Call) -> Table:
    return registries.table_of(call, call.receiver or call.verb)


@models("fvcore.Registry", "__init__")
def _initialise(call: Call) -> Value:
    registries.give_table(call, registries.new_table())
    return NONE


@models("fvcore.Registry", "register")
@models("detectron2.register", "*")
def _register(call: Call) -> Value:
    return registries.register(call, _table(call), call.arguments.get(0, "obj"), [])


@models("fvcore.Registry", "get")
@models("detectron2.get", "*")
def _get(call: Call) -> Value | None:
    return registries.registered(call, _table(call), call.argument(0, "name"), "register")


@models("detectron2", " ".join(_BUILDERS))
def _build(call: Call) -> Value:
    """The name is somewhere in a config, from which the library also takes the arguments."""
    table = registries.table_of(call, _BUILDERS[call.verb])
    maker = registries.registered(call, table, STR, "register")
    return registries.build(call, table, maker, Arguments.unseen())
