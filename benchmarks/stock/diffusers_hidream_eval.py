import torch
from diffusers import HiDreamImageTransformer2DModel


def main():
    net = HiDreamImageTransformer2DModel(
        patch_size=2,
        in_channels=4,
        out_channels=4,
        num_layers=1,
        num_single_layers=1,
        attention_head_dim=8,
        num_attention_heads=4,
        caption_channels=[32, 16],
        text_emb_dim=64,
        num_routed_experts=4,
        num_activated_experts=2,
        axes_dims_rope=(4, 2, 2),
        max_resolution=(8, 8),
        llama_layers=(0, 1),
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            hidden_states=torch.randn(1, 4, 8, 8),
            timesteps=torch.tensor([10]),
            encoder_hidden_states_t5=torch.randn(1, 6, 32),
            encoder_hidden_states_llama3=torch.randn(2, 1, 6, 16),
            pooled_embeds=torch.randn(1, 64),
        )
