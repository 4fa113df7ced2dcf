import torch
from transformers import HubertConfig, HubertModel


def main():
    config = HubertConfig(
        vocab_size=128,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        conv_dim=(16, 16),
        conv_stride=(4, 4),
        conv_kernel=(8, 8),
        num_conv_pos_embeddings=16,
        num_conv_pos_embedding_groups=2,
    )
    model = torch.compile(HubertModel(config).train())
    with torch.enable_grad():
        return model(
            input_values=torch.rand(2, 800),
        )
