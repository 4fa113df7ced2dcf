import timm
import torch


def main():
    net = timm.create_model(
        "naflexvit_base_patch16_gap",
        pretrained=False,
        embed_dim=32,
        depth=1,
        num_heads=2,
        num_classes=10,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.rand(1, 6, 768),
            patch_coord=torch.tensor([[[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2]]]),
            patch_valid=torch.ones(1, 6, dtype=torch.bool),
        )
