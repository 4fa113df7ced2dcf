import torch
from transformers import ASTConfig, ASTForAudioClassification


def main():
    config = ASTConfig(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_length=40,
        num_mel_bins=32,
    )
    model = torch.compile(ASTForAudioClassification(config).train())
    with torch.enable_grad():
        return model(
            input_values=torch.rand(2, 40, 32),
            labels=torch.tensor([0, 1]),
        )
