import torch
from transformers import LongT5Config, LongT5ForConditionalGeneration


def main():
    config = LongT5Config(
        vocab_size=128,
        d_model=32,
        d_kv=16,
        d_ff=64,
        num_layers=2,
        num_decoder_layers=2,
        num_heads=2,
        local_radius=3,
    )
    model = torch.compile(LongT5ForConditionalGeneration(config).eval())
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
            decoder_input_ids=torch.tensor(
                [[14, 15, 5, 9, 20, 20, 17, 8], [8, 14, 24, 17, 17, 18, 17, 12]]
            ),
        )
