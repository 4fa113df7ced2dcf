import torch
from transformers import Swinv2Config, Swinv2ForImageClassification


def main():
    config = Swinv2Config(
        image_size=32,
        patch_size=2,
        embed_dim=16,
        depths=[2, 1],
        num_heads=[2, 2],
        window_size=4,
    )
    model = torch.compile(Swinv2ForImageClassification(config).train())
    with torch.enable_grad():
        return model(
            pixel_values=torch.rand(2, 3, 32, 32),
            labels=torch.tensor([0, 1]),
        )
