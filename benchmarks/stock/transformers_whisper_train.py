import torch
from transformers import WhisperConfig, WhisperForConditionalGeneration


def main():
    config = WhisperConfig(
        vocab_size=128,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=64,
        decoder_ffn_dim=64,
        num_mel_bins=16,
        max_source_positions=20,
        pad_token_id=0,
        bos_token_id=1,
        eos_token_id=2,
        decoder_start_token_id=1,
        apply_spec_augment=True,
    )
    model = torch.compile(WhisperForConditionalGeneration(config).train())
    with torch.enable_grad():
        return model(
            input_features=torch.rand(2, 16, 40),
            labels=torch.tensor(
                [
                    [26, 10, 21, 34, 18, 24, 46, 26, 49, 16, 17, 45],
                    [31, 41, 26, 17, 17, 27, 5, 13, 18, 43, 34, 2],
                ]
            ),
        )
