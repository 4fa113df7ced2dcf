"""The class of the wrapper is tested."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1


def main(device="cpu"):
    net = Net()
    model = torch.compile(net)
    return model(torch.ones(3, device=device)), isinstance(model, Net)
