"""The models, pipelines and attention processors of diffusers.

Without its source, its own models are unknown objects, and a project's subclasses are instances.
"""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.joins import constant_of, join, join_all, options_of
from dynamolint.analysis.domain.kinds import is_callable, lineage
from dynamolint.analysis.domain.tensors import TENSOR
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Instance,
    Method,
    Opaque,
    Partial,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import MODULE
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.frameworks.diffusers_source import (
    add_to_config,
    loaded_components,
    loaded_model,
)
from dynamolint.analysis.models.python.namespaces import arguments_of_caller
from dynamolint.analysis.models.registry import (
    Call,
    attribute_models,
    class_family,
    library_classes,
    models,
    renames,
)
from dynamolint.analysis.models.torch import layers, submodules, tensors
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.project.trees import dotted_name

ROOT_WORDS = ("compile_repeated_blocks",)

_MODEL, _PIPELINE = "diffusers.ModelMixin", "diffusers.DiffusionPipeline"
_ATTENTION = "diffusers.Attention"
_PACKAGE = r"diffusers(?:\.[a-z_]\w*)*"
_STOCK_MODEL = rf"{_PACKAGE}\.(?:[A-Z]\w*Model|Autoencoder\w+)"
_STOCK_PIPELINE = rf"{_PACKAGE}\.(?:[A-Z]\w*Pipeline|AutoPipeline\w+)"
_LOADERS = "from_pretrained from_single_file from_config from_pipe"
_COMPONENTS = ("unet", "transformer", "transformer_2", "vae", "controlnet", "text_encoder")
_LAYERS = "to_q to_k to_v to_qkv to_kv"
_OPTIONAL_LAYERS = (
    "add_q_proj add_k_proj add_v_proj to_add_out norm_q norm_k norm_added_q norm_added_k"
    " group_norm spatial_norm norm_cross"
)

renames(rf"{_PACKAGE}\.(ModelMixin|DiffusionPipeline|Attention)", r"diffusers.\1")
renames(rf"{_STOCK_MODEL}\.({_LOADERS.replace(' ', '|')})", rf"{_MODEL}.\1")
renames(rf"{_STOCK_PIPELINE}\.({_LOADERS.replace(' ', '|')})", rf"{_PIPELINE}.\1")
renames(_STOCK_PIPELINE, _PIPELINE)
library_classes("diffusers", "ModelMixin Attention", MODULE)
library_classes("diffusers", "DiffusionPipeline")
class_family(_STOCK_MODEL, _MODEL)
layers.ADDED_METHODS.update(("compile_repeated_blocks", "set_attn_processor", "set_processor"))


@models(_MODEL, _LOADERS)
@models(_PIPELINE, _LOADERS)
def _load(call: Call) -> Value:
    cls, given = call.receiver, call.arguments.keywords
    if isinstance(cls, Class) and cls.definition is not None:
        config = call.argument(0, "config")
        if call.name.startswith(_MODEL) and (stock := loaded_model(call, cls)):
            return stock
        named = {str(k): v for k, v in config.entries.items()} if isinstance(config, Table) else {}
        return call.machine.call(cls, Arguments([], named | given, more_keywords=True))
    escape(call.frame, given.values())
    loaded = call.frame.unknown(made_by=call.name)
    if call.name.startswith(_MODEL):
        loaded.base = MODULE
        return loaded
    parts = loaded_components(call, [name for name in _COMPONENTS if name not in given])
    for name in _COMPONENTS:
        unknown = Opaque(loaded.born, loaded, name, base=MODULE)
        call.machine.set(loaded, name, parts.get(name, unknown))
    for name, component in given.items():
        call.machine.set(loaded, name, component)
    return loaded


@models(_PIPELINE, "__init__ register_modules")
def _register_modules(call: Call) -> Value:
    for name, component in call.arguments.keywords.items():
        call.machine.set(call.receiver or UNKNOWN, name, component)
    return NONE


@models(_PIPELINE, "to")
def _itself(call: Call) -> Value | None:
    return call.receiver


@models(_MODEL, "__init__")
def _keep_config(call: Call) -> Value:
    """A constructor under `register_to_config` has its arguments kept as the model's `config`."""
    node = call.frame.function.node if call.frame.function else None
    decorators = node.decorators if isinstance(node, cst.FunctionDef) else ()
    if any((dotted_name(one.decorator) or "").endswith("register_to_config") for one in decorators):
        add_to_config(call, arguments_of_caller(call))
    return NONE


@models(MODULE, "compile_repeated_blocks")
def _compile_repeated_blocks(call: Call) -> Value:
    model = call.receiver or UNKNOWN
    listed = call.machine.iterate(call.machine.get(model, "_repeated_blocks"))
    names = {constant_of(name) for name in listed.items}
    below = submodules.descendants(call.frame, model)
    blocks: list[Value] = [one for one in below if type(one) is Instance and one.cls.name in names]
    for block in blocks or [submodules.any_part(call, model)]:
        call.machine.call(Method(block, "compile"), call.arguments)
    return NONE


@models(MODULE, "set_attn_processor set_processor")
def _set_processor(call: Call) -> Value:
    given = call.argument(0, "processor")
    held = [part for one in options_of(given, Table) for part in (*one.entries.values(), one.rest)]
    processor = join_all(held or [given])
    below = submodules.descendants(call.frame, call.receiver or UNKNOWN)
    for module in below if call.verb == "set_attn_processor" else below[:1]:
        if isinstance(module, Instance):
            if call.verb == "set_processor" or _has_processor(call, module):
                call.machine.set(module, "processor", processor)
        elif isinstance(module, Opaque):
            attention = _stock(call, _ATTENTION)
            run = Partial(_own(processor), Arguments([attention, TENSOR]))
            # A part that is reached by its own name runs whenever the model around it does.
            for holder in lineage(module):
                if isinstance(holder, Opaque) and (holder is module or is_module(holder)):
                    submodules.call_inside(call, holder, "processor", run)
    return NONE


def _has_processor(call: Call, module: Instance) -> bool:
    held = call.machine.get(module, "processor")
    return not (isinstance(held, Opaque) and held.parent is module)


def _own(processor: Value) -> Value:
    """Return the processors with source. Those of diffusers are taken to trace."""
    own = [one for one in processor.options if is_callable(one)]
    return join_all(own) if own else TENSOR


def _stock(call: Call, name: str) -> Value:
    cls = call.frame.run.models.named(call.frame.run, name)
    assert isinstance(cls, Class)
    return call.machine.unseen(cls)


@models(_ATTENTION, "__init__")
def _make_attention(call: Call) -> Value:
    processor = call.arguments.get(None, "processor") or NONE
    call.machine.set(call.receiver or UNKNOWN, "processor", processor)
    return NONE


@models(_ATTENTION, "forward")
def _attend(call: Call) -> Value:
    module, given = call.receiver or UNKNOWN, call.arguments
    processor = _own(call.machine.get(module, "processor"))
    return call.machine.call(processor, given.with_positional([module, *given.positional]))


@attribute_models(_ATTENTION, f"{_LAYERS} {_OPTIONAL_LAYERS} to_out")
def _layer(call: Call) -> Value:
    layer = _stock(call, "torch.nn.Linear")
    if call.verb == "to_out":
        return call.frame.list_of(rest=layer)
    return layer if call.verb in _LAYERS.split() else join(layer, NONE)


@models(_ATTENTION, "head_to_batch_dim batch_to_head_dim get_attention_scores")
@models(_ATTENTION, "prepare_attention_mask norm_encoder_hidden_states")
def _compute(call: Call) -> Value:
    return tensors.computed(call.frame, call.arguments.values())
