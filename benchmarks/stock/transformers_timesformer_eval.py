import torch
from transformers import TimesformerConfig, TimesformerForVideoClassification


def main():
    config = TimesformerConfig(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        image_size=32,
        patch_size=8,
        num_frames=2,
    )
    model = torch.compile(TimesformerForVideoClassification(config).eval())
    with torch.no_grad():
        return model(
            pixel_values=torch.rand(1, 2, 3, 32, 32),
        )
