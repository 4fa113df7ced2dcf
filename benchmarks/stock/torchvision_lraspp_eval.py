import torch
from torchvision.models.segmentation import lraspp_mobilenet_v3_large


def main():
    net = lraspp_mobilenet_v3_large(
        weights=None,
        weights_backbone=None,
        num_classes=3,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.rand(2, 3, 64, 64),
        )
