import torch
from torchvision.models.detection import retinanet_resnet50_fpn


def main():
    net = retinanet_resnet50_fpn(
        weights=None,
        weights_backbone=None,
        num_classes=3,
        min_size=64,
        max_size=64,
    )
    model = torch.compile(net.train())
    with torch.enable_grad():
        return model(
            [torch.rand(3, 64, 64)],
            [{"boxes": torch.tensor([[4.0, 6.0, 40.0, 44.0]]), "labels": torch.tensor([1])}],
        )
