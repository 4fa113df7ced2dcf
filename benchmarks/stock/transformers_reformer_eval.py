import torch
from transformers import ReformerConfig, ReformerModel


def main():
    config = ReformerConfig(
        vocab_size=128,
        hidden_size=32,
        attention_head_size=16,
        num_attention_heads=2,
        feed_forward_size=64,
        attn_layers=["local", "lsh"],
        axial_pos_embds=False,
        local_attn_chunk_length=4,
        lsh_attn_chunk_length=4,
        num_buckets=4,
    )
    model = torch.compile(ReformerModel(config).eval())
    with torch.no_grad():
        return model(
            input_ids=torch.tensor(
                [
                    [26, 10, 21, 34, 18, 24, 46, 26, 49, 16, 17, 45],
                    [31, 41, 26, 17, 17, 27, 5, 13, 18, 43, 34, 2],
                ]
            ),
            attention_mask=torch.tensor(
                [[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0]]
            ),
        )
