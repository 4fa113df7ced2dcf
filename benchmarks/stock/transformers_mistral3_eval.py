import torch
from transformers import Mistral3Config, Mistral3ForConditionalGeneration


def main():
    config = Mistral3Config(
        text_config={
            "model_type": "mistral",
            "head_dim": 16,
            "vocab_size": 128,
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 64,
            "num_key_value_heads": 2,
        },
        vision_config={
            "model_type": "pixtral",
            "head_dim": 16,
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 64,
            "image_size": 32,
            "patch_size": 8,
        },
        image_token_index=100,
    )
    model = torch.compile(Mistral3ForConditionalGeneration(config).eval())
    with torch.no_grad():
        return model(
            input_ids=torch.tensor([[5, 9, 100, 100, 100, 100, 17, 23]]),
            pixel_values=torch.rand(1, 3, 32, 32),
            image_sizes=torch.tensor([[32, 32]]),
        )
