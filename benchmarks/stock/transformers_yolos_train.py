import torch
from transformers import YolosConfig, YolosForObjectDetection


def main():
    config = YolosConfig(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        image_size=[32, 32],
        patch_size=8,
        num_detection_tokens=5,
        num_labels=3,
    )
    model = torch.compile(YolosForObjectDetection(config).train())
    with torch.enable_grad():
        return model(
            pixel_values=torch.rand(1, 3, 32, 32),
            labels=[
                {
                    "class_labels": torch.tensor([0, 2]),
                    "boxes": torch.tensor([[0.5, 0.5, 0.2, 0.2], [0.3, 0.4, 0.1, 0.2]]),
                }
            ],
        )
