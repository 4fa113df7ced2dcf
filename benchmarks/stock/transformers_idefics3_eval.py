import torch
from transformers import Idefics3Config, Idefics3ForConditionalGeneration


def main():
    config = Idefics3Config(
        text_config={
            "model_type": "llama",
            "pad_token_id": 0,
            "vocab_size": 128,
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 64,
            "num_key_value_heads": 2,
        },
        vision_config={
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 64,
            "image_size": 32,
            "patch_size": 8,
        },
        image_token_id=100,
        scale_factor=2,
        pad_token_id=0,
    )
    model = torch.compile(Idefics3ForConditionalGeneration(config).eval())
    with torch.no_grad():
        return model(
            input_ids=torch.tensor([[5, 9, 100, 100, 100, 100, 17, 23]]),
            pixel_values=torch.rand(1, 1, 3, 32, 32),
        )
