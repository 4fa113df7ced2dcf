"""Compiled code reads a value that eager code set on a tensor."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(3))
        self.gain.scale = 0.5

    def forward(self, x):
        return x * self.gain * self.gain.scale


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
