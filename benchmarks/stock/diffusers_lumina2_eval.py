import torch
from diffusers import Lumina2Transformer2DModel


def main():
    net = Lumina2Transformer2DModel(
        sample_size=8,
        in_channels=4,
        hidden_size=24,
        num_layers=1,
        num_refiner_layers=1,
        num_attention_heads=3,
        num_kv_heads=1,
        multiple_of=2,
        axes_dim_rope=(4, 2, 2),
        axes_lens=(32, 32, 32),
        cap_feat_dim=16,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            hidden_states=torch.randn(1, 4, 8, 8),
            timestep=torch.tensor([0.5]),
            encoder_hidden_states=torch.randn(1, 6, 16),
            encoder_attention_mask=torch.tensor([[True, True, True, True, False, False]]),
        )
