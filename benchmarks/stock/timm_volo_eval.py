import torch
from timm.models.volo import VOLO


def main():
    net = VOLO(
        layers=(1, 1, 1, 1),
        img_size=64,
        embed_dims=(16, 32, 32, 32),
        num_heads=(2, 2, 2, 2),
        stem_hidden_dim=8,
        num_classes=10,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.rand(2, 3, 64, 64),
        )
