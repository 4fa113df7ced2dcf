import torch
from diffusers import CogView4Transformer2DModel


def main():
    net = CogView4Transformer2DModel(
        patch_size=2,
        in_channels=4,
        out_channels=4,
        num_layers=1,
        attention_head_dim=8,
        num_attention_heads=2,
        text_embed_dim=8,
        time_embed_dim=8,
        condition_dim=4,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            hidden_states=torch.randn(1, 4, 8, 8),
            encoder_hidden_states=torch.randn(1, 6, 8),
            timestep=torch.tensor([10]),
            original_size=torch.tensor([[64, 64]]),
            target_size=torch.tensor([[64, 64]]),
            crop_coords=torch.tensor([[0, 0]]),
        )
