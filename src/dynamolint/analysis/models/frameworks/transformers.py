"""The models of transformers: how they are loaded, and what their inherited methods call."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import is_none, join_all, options_of
from dynamolint.analysis.domain.values import NONE, UNKNOWN, Arguments, Class, Instance, Value
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.models.registry import (
    MODELS,
    Call,
    class_family,
    library_classes,
    models,
    renames,
)

_MODEL = "transformers.PreTrainedModel"

renames(r"transformers(?:\.[a-z_]\w*)+\.([A-Z]\w+)", r"transformers.\1")
renames(r"transformers(?:\.[a-z_]+)*\.is_torchdynamo_compiling", "torch.compiler.is_compiling")
renames(r"transformers(?:\.utils)?\.logging\.get_logger", "logging.getLogger")
library_classes("transformers", "GenerationMixin")
library_classes("transformers", "PreTrainedModel", MODULE)
class_family(r"transformers\.(?!Auto|TF|Flax)\w+(?:Model|(?<!Collator)For[A-Z]\w+)", _MODEL)


@models(_MODEL, "from_pretrained from_config _from_config")
def _load(call: Call) -> Value | None:
    given, cls = call.arguments, call.receiver
    cls = cls.cls if isinstance(cls, Instance) else cls
    if not isinstance(cls, Class) or cls.definition is None:
        return None
    config = given.get(None if call.verb == "from_pretrained" else 0, "config") or NONE
    config = join_all(call.frame.unknown() if is_none(one) else one for one in config.options)
    keywords = {name: value for name, value in given.keywords.items() if name != "config"}
    positional = [config, *given.positional[1:]]
    return call.machine.call(cls, Arguments(positional, keywords, None, given.more_keywords))


@models("class", "from_pretrained")
def _load_other(call: Call) -> Value | None:
    """Any module's base that has this method, such as the Hub's mixin, constructs the class."""
    cls = call.receiver
    is_own_module = isinstance(cls, Class) and cls.base == MODULE and cls.definition is not None
    return call.machine.call(cls, Arguments.unseen()) if cls and is_own_module else None


@models(_MODEL, "__init__")
def _initialise(call: Call) -> Value:
    if config := call.arguments.get(0, "config"):
        call.machine.set(call.receiver or UNKNOWN, "config", config)
    return NONE


@models(_MODEL, "forward")
def _forward(call: Call) -> Value | None:
    """A stock head calls its backbone, which a subclass may have replaced by its own."""
    for name in ("model", "transformer"):
        for backbone in options_of(call.machine.get(call.receiver or UNKNOWN, name), Instance):
            call.machine.call(backbone, Arguments.unseen())
    return MODELS[f"{MODULE}.forward"](call)


@models(_MODEL, "generate")
@models("transformers.GenerationMixin", "generate")
def _generate(call: Call) -> Value:
    inputs = Arguments([], {"labels": NONE}, more_keywords=True)
    call.machine.call(call.receiver or UNKNOWN, inputs)
    return call.frame.unknown()
