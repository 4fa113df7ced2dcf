"""The result of `torch.compile` is thrown away."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1


def main(device="cpu"):
    net = Net()
    torch.compile(net)
    return net(torch.ones(3, device=device))
