"""The parts of a library's model that a project has replaced by modules of its own."""

from __future__ import annotations

from collections.abc import Iterator

from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.values import Instance, Opaque
from dynamolint.analysis.models.torch.kinds import is_module

_LIBRARIES = ("diffusers.", "timm.", "torchvision.", "transformers.")
# What these libraries' models call. A module under another name may only be kept there.
_PARTS = frozenset(
    {"fc", "head", "heads", "classifier", "lm_head", "score", "global_pool", "patch_embed"}
    | {"conv1", "conv_in", "conv_out", "embed_tokens", "embeddings", "rotary_emb", "norm"}
    | {"mlp", "ff", "feed_forward", "block_sparse_moe", "act", "act_fn", "norm1", "norm2"}
    | {"attn", "attn1", "attn2", "attention", "self_attn", "qkv", "proj", "[]"}
    | {"input_layernorm", "post_attention_layernorm", "gate_proj", "up_proj", "down_proj"}
    | {"q_proj", "k_proj", "v_proj", "o_proj"}
)


def is_stock(module: Opaque) -> bool:
    """Whether a library of models made it, or what it is a part of."""
    return module.origin.made_by.startswith(_LIBRARIES)


def replaced_in(module: Opaque) -> Iterator[Instance]:
    """Yield the project's modules that stand where a stock model has a part, however deep."""
    pending = [module] if is_stock(module) else []
    for holder in pending:
        for name, part in list(holder.attributes.items()):
            pending += (one for one in options_of(part, Opaque) if one.parent is holder)
            if name in _PARTS:
                own = options_of(part, Instance)
                yield from (one for one in own if is_module(one) and one.cls.definition)
