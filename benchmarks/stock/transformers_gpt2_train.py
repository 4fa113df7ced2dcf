import torch
from transformers import GPT2Config, GPT2LMHeadModel


def main():
    config = GPT2Config(
        vocab_size=128,
        n_embd=32,
        n_layer=2,
        n_head=2,
        bos_token_id=1,
        eos_token_id=2,
    )
    model = torch.compile(GPT2LMHeadModel(config).train())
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
