import torch
from transformers import MambaConfig, MambaForCausalLM


def main():
    config = MambaConfig(
        vocab_size=128,
        hidden_size=32,
        state_size=4,
        num_hidden_layers=1,
    )
    model = torch.compile(MambaForCausalLM(config).eval())
    with torch.no_grad():
        return model(
            input_ids=torch.tensor(
                [
                    [26, 10, 21, 34, 18, 24, 46, 26, 49, 16, 17, 45],
                    [31, 41, 26, 17, 17, 27, 5, 13, 18, 43, 34, 2],
                ]
            ),
        )
