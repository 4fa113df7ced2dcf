"""The models of transformers: how they are loaded, and what their inherited methods call."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import (
    constant_of,
    is_none,
    join_all,
    options_of,
    overridable,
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
from dynamolint.analysis.models.frameworks.launchers import kept_wrapper
from dynamolint.analysis.models.registry import (
    MODELS,
    Call,
    class_family,
    left_unread,
    library_classes,
    models,
    renames,
)
from dynamolint.analysis.models.torch.compiling import COMPILE_OPTIONS

ROOT_WORDS = ("cache_implementation", "CompileConfig")

_MODEL = "transformers.PreTrainedModel"
_INSPECTING = ("output_attentions", "output_hidden_states")
_STATIC_CACHE = "transformers.StaticCache"

renames(r"transformers(?:\.[a-z_]\w*)+\.([A-Z]\w+)", r"transformers.\1")
renames(r"transformers(?:\.[a-z_]+)*\.is_torchdynamo_compiling", "torch.compiler.is_compiling")
renames(r"transformers(?:\.utils)?\.logging\.get_logger", "logging.getLogger")
library_classes("transformers", "CompileConfig GenerationConfig GenerationMixin")
left_unread(r"transformers\.(?!\w*Logits)\w*(?:Tokenizer|Processor|FeatureExtractor)(?:Fast|Base)?")
library_classes("transformers", "PreTrainedModel", MODULE)
class_family(r"transformers\.(?!Auto|TF|Flax)\w+(?:Model|(?<!Collator)For[A-Z]\w+)", _MODEL)


@models(_MODEL, "from_pretrained from_config _from_config")
def _load(call: Call) -> Value | None:
    given, cls = call.arguments, call.receiver
    cls = cls.cls if isinstance(cls, Instance) else cls
    if not isinstance(cls, Class) or cls.definition is None:
        return None
    config = given.get(None if call.verb == "from_pretrained" else 0, "config") or NONE
    config = join_all(_stored_config(call) if is_none(one) else one for one in config.options)
    keywords = {name: value for name, value in given.keywords.items() if name != "config"}
    positional = [config, *given.positional[1:]]
    return call.machine.call(cls, Arguments(positional, keywords, None, given.more_keywords))


def _stored_config(call: Call) -> Value:
    """A checkpoint may set anything, but the flags that return inner values are for one call."""
    config = call.frame.unknown()
    config.attributes.update(dict.fromkeys(_INSPECTING, overridable(FALSE)))
    return config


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
