import torch
from torchvision.models.video import r3d_18


def main():
    net = r3d_18(
        weights=None,
        num_classes=5,
    )
    model = torch.compile(net.train())
    with torch.enable_grad():
        return model(
            torch.rand(2, 3, 4, 32, 32),
        )
