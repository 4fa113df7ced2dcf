import torch
from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_320_fpn


def main():
    net = fasterrcnn_mobilenet_v3_large_320_fpn(
        weights=None,
        weights_backbone=None,
        num_classes=3,
        min_size=64,
        max_size=64,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            [torch.rand(3, 64, 64)],
        )
