"""What stands in for parts of the source of transformers, where that is read.

These parts write documentation, load weights or probe the machine, and shape no `forward`.
"""

from __future__ import annotations

from itertools import takewhile

from dynamolint.analysis.domain.joins import is_none, join_all, options_of, truth
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Class,
    Constant,
    Decorator,
    Function,
    Instance,
    Table,
    Value,
)
from dynamolint.analysis.models.registry import Call, overrides, read_if_present

read_if_present("transformers", "PreTrainedModel")


def _of_model(names: str) -> str:
    return " ".join(f"PreTrainedModel.{name}" for name in names.split())


@overrides("transformers", "auto_docstring")
def _documented(call: Call) -> Value:
    given = call.arguments.get(0, "obj")
    return given or Decorator(lambda frame, node, function: function)


@overrides("transformers", _of_model("post_init init_weights initialize_weights tie_weights"))
@overrides("transformers", _of_model("save_pretrained push_to_hub __init_subclass__"))
@overrides("transformers", "ModelOutput.__init_subclass__")
def _nothing(call: Call) -> Value:
    return NONE


@overrides("transformers", "define_import_structure _LazyModule.__init__")
@overrides("diffusers", "_LazyModule.__init__")
def _lazy_imports(call: Call) -> Value:
    """The imports for type checkers beside these say the same."""
    return UNKNOWN


@overrides("transformers", _of_model("can_generate"))
def _skip_generation_config(call: Call) -> Value | None:
    caller = call.frame.function
    return FALSE if caller and caller.name == "PreTrainedModel.__init__" else None


@overrides("transformers", _of_model("_check_and_adjust_attn_implementation"))
def _choose_attention(call: Call) -> Value:
    model, wanted = call.receiver or UNKNOWN, call.argument(0, "attn_implementation")
    usual = {True: ["sdpa"], False: ["eager"], None: ["sdpa", "eager"]}
    default = join_all(map(Constant, usual[truth(call.machine.get(model, "_supports_sdpa"))]))
    return join_all(default if is_none(one) else one for one in wanted.options)


@overrides("transformers", _of_model("_grouped_mm_can_dispatch"))
def _can_group(call: Call) -> Value:
    return NONE


@overrides("transformers", "_CanRecordRegistry.get")
def _recordable(call: Call) -> Value:
    listed = call.machine.get(call.argument(0, "model"), "_can_record_outputs")
    return Table(call.frame.run.timeline.tick(), {}, is_exact=True) if is_none(listed) else listed


@overrides("transformers", "_CanRecordRegistry.__setitem__")
def _record(call: Call) -> Value:
    return NONE


@overrides("transformers", "ModelOutput.to_tuple")
@overrides("diffusers", "BaseOutput.to_tuple")
def _present_fields(call: Call) -> Value | None:
    """An output leaves out the fields that are None."""
    held = call.receiver.contents if isinstance(call.receiver, Instance) else None
    if not isinstance(held, Table):
        return None
    given = [one for one in held.entries.values() if not is_none(one)]
    sure = list(takewhile(lambda one: not any(map(is_none, one.options)), given))
    others = [one for value in given[len(sure) :] for one in value.options if not is_none(one)]
    others += [] if held.rest is None else [held.rest]
    return call.frame.tuple_of(*sure, rest=join_all(others) if others else None)


def config_class_of(call: Call, model: Class) -> Value:
    """A model names its config by an attribute, or by the annotation of `config`."""
    for owner in model.ancestors:
        named = owner.attributes.get("config_class", NONE)
        if not is_none(named) and not isinstance(named, Function):
            return named
        if "config" in owner.annotations:
            promised = options_of(call.machine.annotated(owner, "config"), Instance)
            return promised[0].cls if promised else UNKNOWN
    return UNKNOWN
