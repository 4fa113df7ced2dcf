import torch
from transformers import Qwen2VLConfig, Qwen2VLForConditionalGeneration


def main():
    config = Qwen2VLConfig(
        text_config={
            "vocab_size": 128,
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 64,
            "num_key_value_heads": 2,
            "bos_token_id": 1,
            "eos_token_id": 2,
            "rope_parameters": {
                "rope_type": "default",
                "rope_theta": 10000.0,
                "mrope_section": [2, 2, 4],
            },
        },
        vision_config={
            "depth": 1,
            "embed_dim": 32,
            "hidden_size": 32,
            "num_heads": 2,
            "patch_size": 4,
        },
        image_token_id=100,
        video_token_id=101,
        vision_start_token_id=9,
    )
    model = torch.compile(Qwen2VLForConditionalGeneration(config).eval())
    with torch.no_grad():
        return model(
            input_ids=torch.tensor([[5, 9, 100, 100, 100, 100, 17, 23]]),
            mm_token_type_ids=torch.tensor([[0, 0, 1, 1, 1, 1, 0, 0]]),
            pixel_values=torch.rand(16, 96),
            image_grid_thw=torch.tensor([[1, 4, 4]]),
        )
