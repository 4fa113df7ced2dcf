"""Compile and call small models with random weights, and save their outputs in the named file."""

import sys

import torch
import transformers

transformers.logging.set_verbosity_error()
SMALL = {"vocab_size": 99, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SEQUENCE_TO_SEQUENCE = {"vocab_size": 99, "d_model": 16, "encoder_layers": 1, "decoder_layers": 1}
SEQUENCE_TO_SEQUENCE |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
SEQUENCE_TO_SEQUENCE |= {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
ENCODERS = {
    "longformer": SMALL | {"attention_window": 4},
    "big_bird": SMALL,
    "xlm": {"vocab_size": 99, "emb_dim": 16, "n_layers": 1, "n_heads": 2},
    "flaubert": {"vocab_size": 99, "emb_dim": 16, "n_layers": 1, "n_heads": 2},
    "ctrl": {"vocab_size": 99, "n_embd": 16, "n_layer": 1, "n_head": 2, "dff": 16},
    "mra": SMALL | {"max_position_embeddings": 32},
    "esm": SMALL | {"pad_token_id": 1, "mask_token_id": 3, "token_dropout": True},
    "deberta": SMALL | {"relative_attention": True},
    "funnel": {"vocab_size": 99, "d_model": 16, "n_head": 2, "d_head": 8, "block_sizes": [1, 1]},
    "rwkv": {"vocab_size": 99, "hidden_size": 16, "num_hidden_layers": 2},
}
TRANSLATORS = {
    "led": SEQUENCE_TO_SEQUENCE | {"attention_window": 4},
    "m2m_100": SEQUENCE_TO_SEQUENCE,
    "bigbird_pegasus": SEQUENCE_TO_SEQUENCE,
    "pegasus_x": SEQUENCE_TO_SEQUENCE | {"block_size": 4, "num_global_tokens": 2},
    "nllb-moe": SEQUENCE_TO_SEQUENCE | {"num_experts": 2, "encoder_sparse_step": 1},
    "switch_transformers": {"vocab_size": 99, "d_model": 16, "d_kv": 8, "d_ff": 16, "num_heads": 2}
    | {"num_layers": 2, "num_decoder_layers": 2, "num_experts": 2, "num_sparse_encoder_layers": 1},
    "prophetnet": {"vocab_size": 99, "hidden_size": 16, "num_encoder_layers": 1}
    | {"num_decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16},
}

outputs = {}
for kind, options in (ENCODERS | TRANSLATORS).items():
    torch.manual_seed(0)
    torch.compiler.reset()
    tokens = torch.randint(4, 99, (2, 32 if kind == "mra" else 10))
    inputs = {"input_ids": tokens} | ({"decoder_input_ids": tokens} if kind in TRANSLATORS else {})
    config = transformers.AutoConfig.for_model(kind, **options)
    config.architectures = ["FunnelModel"] if kind == "funnel" else None
    with torch.no_grad():
        outputs[kind] = torch.compile(transformers.AutoModel.from_config(config).eval())(**inputs)[
            0
        ]
torch.save(outputs, sys.argv[1])
