"""An integer attribute of a module counts the calls."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.steps = 0

    def forward(self, x):
        self.steps += 1
        return x * self.steps


def main(device="cpu"):
    fast = torch.compile(Net().to(device))
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
