import torch
from transformers import Mamba2Config, Mamba2ForCausalLM


def main():
    config = Mamba2Config(
        vocab_size=128,
        hidden_size=32,
        state_size=4,
        num_hidden_layers=1,
        num_heads=4,
        head_dim=16,
        n_groups=1,
        chunk_size=4,
    )
    model = torch.compile(Mamba2ForCausalLM(config).train())
    with torch.enable_grad():
        return model(
            input_ids=torch.tensor(
                [
                    [26, 10, 21, 34, 18, 24, 46, 26, 49, 16, 17, 45],
                    [31, 41, 26, 17, 17, 27, 5, 13, 18, 43, 34, 2],
                ]
            ),
            labels=torch.tensor(
                [
                    [26, 10, 21, 34, 18, 24, 46, 26, 49, 16, 17, 45],
                    [31, 41, 26, 17, 17, 27, 5, 13, 18, 43, 34, 2],
                ]
            ),
            use_cache=False,
        )
