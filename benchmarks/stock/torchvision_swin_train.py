import torch
from torchvision.models import SwinTransformer


def main():
    net = SwinTransformer(
        patch_size=[4, 4],
        embed_dim=16,
        depths=[2, 1],
        num_heads=[2, 2],
        window_size=[4, 4],
        num_classes=10,
    )
    model = torch.compile(net.train())
    with torch.enable_grad():
        return model(
            torch.rand(2, 3, 32, 32),
        )
