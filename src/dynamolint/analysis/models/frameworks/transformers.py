"""The models of transformers: how they are loaded, and what their inherited methods call."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import (
    constant_of,
    is_none,
    join_all,
    options_of,
    truth,
)
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    Instance,
    Object,
    Opaque,
    Value,
)
from dynamolint.analysis.domain.wrappers import MODULE, Compiled
from dynamolint.analysis.models.configs.checkpoints import stored_settings
from dynamolint.analysis.models.frameworks.launchers import kept_wrapper
from dynamolint.analysis.models.frameworks.transformers_configs import (
    is_config_class,
    loaded_config,
)
from dynamolint.analysis.models.frameworks.transformers_source import config_class_of
from dynamolint.analysis.models.registry import (
    MODELS,
    Call,
    class_family,
    derives,
    left_unread,
    library_classes,
    models,
    overrides,
    renames,
)
from dynamolint.analysis.models.torch import training
from dynamolint.analysis.models.torch.compiling import COMPILE_OPTIONS

ROOT_WORDS = ("cache_implementation", "CompileConfig")

_MODEL = "transformers.PreTrainedModel"
_STATIC_CACHE = "transformers.StaticCache"

renames(r"transformers(?:\.[a-z_]\w*)+\.([A-Z]\w+)", r"transformers.\1")
renames(r"transformers(?:\.[a-z_]+)*\.is_torchdynamo_compiling", "torch.compiler.is_compiling")
renames(r"transformers(?:\.utils)?\.logging\.get_logger", "logging.getLogger")
library_classes("transformers", "CompileConfig GenerationConfig GenerationMixin")
left_unread(r"transformers\.(?!\w*Logits)\w*(?:Tokenizer|Processor|FeatureExtractor)(?:Fast|Base)?")
library_classes("transformers", "PreTrainedModel", MODULE)
class_family(r"transformers\.(?!Auto|TF|Flax)\w+(?:Model|(?<!Collator)For[A-Z]\w+)", _MODEL)


@models(_MODEL, "from_pretrained from_config _from_config")
@overrides("transformers", "PreTrainedModel.from_pretrained PreTrainedModel._from_config")
def _load(call: Call) -> Value | None:
    given, cls = call.arguments, call.receiver
    cls = cls.cls if isinstance(cls, Instance) else cls
    if not isinstance(cls, Class) or cls.definition is None:
        return None
    config = given.get(None if call.verb == "from_pretrained" else 0, "config") or NONE
    config = join_all(_stored_config(call, cls) if is_none(one) else one for one in config.options)
    keywords = {name: value for name, value in given.keywords.items() if name != "config"}
    is_read = derives(cls, "transformers", "PreTrainedModel")
    for name in ("attn_implementation", "experts_implementation") if is_read else ():
        for one in config.options if name in keywords else ():
            call.machine.store(one, f"_{name}", keywords[name])
    positional = [config, *given.positional[1:]]
    model = call.machine.call(cls, Arguments(positional, keywords, None, given.more_keywords))
    if is_read and call.verb == "from_pretrained":
        training.set_mode(call.frame, model, FALSE)
    return model


def _stored_config(call: Call, model: Class) -> Value:
    cls = config_class_of(call, model)
    return loaded_config(call, cls, stored_settings(call) if is_config_class(cls) else None)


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
    model = call.receiver or UNKNOWN
    call.machine.call(model, inputs)
    if call.frame.entry is None and (options := _compile_options(call, model)):
        call.machine.call(kept_wrapper(call, "generate", options, model), inputs)
    return call.frame.unknown()


def _compile_options(call: Call, model: Value) -> dict[str, Value] | None:
    """With a static cache, each step after the first is compiled, on a GPU."""
    given = call.arguments.keywords
    config = given.get("generation_config") or call.machine.get(model, "generation_config")

    def setting(name: str) -> Value:
        held = config.attributes.get(name) if isinstance(config, Object) else None
        return given.get(name) or held or NONE

    caches = options_of(given.get("past_key_values"), Opaque)
    kinds = [str(constant_of(one)) for one in setting("cache_implementation").options]
    is_static = "static" in kinds or any(one.made_by == _STATIC_CACHE for one in caches)
    is_patched = options_of(call.machine.get(model, "forward"), Compiled) if is_static else ()
    if not is_static or is_patched or truth(setting("disable_compile")):
        return None
    chosen = setting("compile_config")
    own = chosen.attributes.items() if isinstance(chosen, Instance) else ()
    defaults = {"backend": Constant("inductor"), "mode": Constant("reduce-overhead")}
    return defaults | {name: value for name, value in own if name in COMPILE_OPTIONS}


@models("transformers.CompileConfig", "__init__")
@models("transformers.GenerationConfig", "__init__")
def _keep_keywords(call: Call) -> Value:
    for name, value in call.arguments.keywords.items():
        call.machine.set(call.receiver or UNKNOWN, name, value)
    return NONE
