"""A float attribute of a module is updated on each call."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.temperature = 1.0

    def forward(self, x):
        self.temperature *= 0.9
        return x * self.temperature


def main(device="cpu"):
    fast = torch.compile(Net().to(device))
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
