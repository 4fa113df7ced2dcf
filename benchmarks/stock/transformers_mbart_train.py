import torch
from transformers import MBartConfig, MBartForConditionalGeneration


def main():
    config = MBartConfig(
        vocab_size=128,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=64,
        decoder_ffn_dim=64,
    )
    model = torch.compile(MBartForConditionalGeneration(config).train())
    with torch.enable_grad():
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
            labels=torch.tensor(
                [
                    [26, 10, 21, 34, 18, 24, 46, 26, 49, 16, 17, 45],
                    [31, 41, 26, 17, 17, 27, 5, 13, 18, 43, 34, 2],
                ]
            ),
        )
