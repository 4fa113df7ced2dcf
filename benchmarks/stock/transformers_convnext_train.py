import torch
from transformers import ConvNextConfig, ConvNextForImageClassification


def main():
    config = ConvNextConfig(
        hidden_sizes=[8, 16, 16, 32],
        depths=[1, 1, 1, 1],
        drop_path_rate=0.1,
    )
    model = torch.compile(ConvNextForImageClassification(config).train())
    with torch.enable_grad():
        return model(
            pixel_values=torch.rand(2, 3, 32, 32),
            labels=torch.tensor([0, 1]),
        )
