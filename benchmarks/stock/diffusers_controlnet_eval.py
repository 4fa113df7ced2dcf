import torch
from diffusers import ControlNetModel


def main():
    net = ControlNetModel(
        block_out_channels=(16, 32),
        layers_per_block=1,
        norm_num_groups=8,
        cross_attention_dim=16,
        attention_head_dim=2,
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        conditioning_embedding_out_channels=(8, 16),
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.randn(1, 4, 16, 16),
            torch.tensor([10]),
            encoder_hidden_states=torch.randn(1, 6, 16),
            controlnet_cond=torch.rand(1, 3, 32, 32),
        )
