import timm
import torch


def main():
    net = timm.create_model(
        "gemma4_vit_167m",
        pretrained=False,
        depth=1,
        num_classes=10,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.rand(1, 6, 768),
            patch_coord=torch.tensor([[[0, 0], [0, 1], [1, 0], [1, 1], [-1, -1], [-1, -1]]]),
        )
