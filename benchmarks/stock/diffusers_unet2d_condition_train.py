import torch
from diffusers import UNet2DConditionModel


def main():
    net = UNet2DConditionModel(
        block_out_channels=(16, 32),
        layers_per_block=1,
        norm_num_groups=8,
        cross_attention_dim=16,
        attention_head_dim=2,
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
    )
    model = torch.compile(net.train())
    with torch.enable_grad():
        return model(
            torch.randn(1, 4, 16, 16),
            torch.tensor([10]),
            encoder_hidden_states=torch.randn(1, 6, 16),
        )
