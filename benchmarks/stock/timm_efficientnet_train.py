import timm
import torch


def main():
    net = timm.create_model(
        "efficientnet_b0",
        pretrained=False,
        num_classes=10,
        drop_path_rate=0.1,
    )
    model = torch.compile(net.train())
    with torch.enable_grad():
        return model(
            torch.rand(2, 3, 64, 64),
        )
