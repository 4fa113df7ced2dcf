import torch
from transformers import Wav2Vec2Config, Wav2Vec2ForCTC


def main():
    config = Wav2Vec2Config(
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
    model = torch.compile(Wav2Vec2ForCTC(config).eval())
    with torch.no_grad():
        return model(
            input_values=torch.rand(2, 800),
            labels=torch.tensor([[4, 9, 7, 5], [6, 8, -100, -100]]),
        )
