import torch
from transformers import HieraConfig, HieraForImageClassification


def main():
    config = HieraConfig(
        embed_dim=8,
        image_size=[64, 64],
        depths=[1, 1, 1, 1],
        num_heads=[1, 1, 2, 2],
    )
    model = torch.compile(HieraForImageClassification(config).eval())
    with torch.no_grad():
        return model(
            pixel_values=torch.rand(1, 3, 64, 64),
        )
