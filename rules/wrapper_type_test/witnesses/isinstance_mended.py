import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1


def main(device="cpu"):
    net = Net()
    model = torch.compile(net)
    return model(torch.ones(3, device=device)), isinstance(net, Net)
