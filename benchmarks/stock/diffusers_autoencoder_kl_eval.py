import torch
from diffusers import AutoencoderKL


def main():
    net = AutoencoderKL(
        block_out_channels=(16, 16),
        norm_num_groups=8,
        down_block_types=("DownEncoderBlock2D", "DownEncoderBlock2D"),
        up_block_types=("UpDecoderBlock2D", "UpDecoderBlock2D"),
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.rand(1, 3, 16, 16),
            sample_posterior=True,
        )
