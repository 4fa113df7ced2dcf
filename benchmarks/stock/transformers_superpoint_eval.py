import torch
from transformers import SuperPointConfig, SuperPointForKeypointDetection


def main():
    config = SuperPointConfig(
        encoder_hidden_sizes=[8, 8, 16, 16],
        decoder_hidden_size=16,
        keypoint_decoder_dim=65,
        descriptor_decoder_dim=16,
    )
    model = torch.compile(SuperPointForKeypointDetection(config).eval())
    with torch.no_grad():
        return model(
            pixel_values=torch.rand(1, 3, 64, 64),
        )
