import torch
from timm.models.vision_transformer import VisionTransformer


def main():
    net = VisionTransformer(
        img_size=32,
        patch_size=8,
        embed_dim=32,
        depth=2,
        num_heads=2,
        num_classes=10,
        patch_drop_rate=0.25,
    )
    model = torch.compile(net.train())
    with torch.enable_grad():
        return model(
            torch.rand(2, 3, 32, 32),
        )
