"""Parameters of different shapes go through one compiled function."""

import torch
from torch import nn


def penalty(weight):
    return weight.abs().mean()


def main(device="cpu"):
    fast = torch.compile(penalty, dynamic=True)
    weights = [nn.Parameter(torch.ones(width, device=device)) for width in range(2, 8)]
    return [fast(weight) for weight in weights]
