"""A float attribute of a module is updated on each call, and no tensor is computed from it."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.seconds = 0.0

    def forward(self, x):
        self.seconds += 0.5
        return x * 2


def main(device="cpu"):
    fast = torch.compile(Net().to(device))
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
