import torch
from transformers import XLMConfig, XLMModel


def main():
    config = XLMConfig(
        vocab_size=128,
        emb_dim=32,
        n_layers=1,
        n_heads=2,
    )
    model = torch.compile(XLMModel(config).eval())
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
