import torch
from transformers import VideoMAEConfig, VideoMAEForPreTraining


def main():
    config = VideoMAEConfig(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        image_size=16,
        patch_size=8,
        num_frames=4,
        decoder_hidden_size=32,
        decoder_num_hidden_layers=1,
        decoder_num_attention_heads=2,
        decoder_intermediate_size=64,
    )
    model = torch.compile(VideoMAEForPreTraining(config).train())
    with torch.enable_grad():
        return model(
            pixel_values=torch.rand(1, 4, 3, 16, 16),
            bool_masked_pos=torch.tensor([[True, False, True, False, True, True, False, False]]),
        )
