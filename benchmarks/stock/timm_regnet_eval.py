import timm
import torch


def main():
    net = timm.create_model(
        "regnety_002",
        pretrained=False,
        num_classes=10,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.rand(2, 3, 64, 64),
        )
