"""Only methods other than `forward` are called on the wrapper."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1

    def generate(self, x):
        return self(self(x))


def main(device="cpu"):
    net = torch.compile(Net())
    return net.generate(torch.ones(3, device=device))
