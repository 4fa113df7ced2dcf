"""The Gaussian likelihood checks that no variance is negative."""

import torch
from torch import nn


def step(x):
    variance = x + 1
    return nn.functional.gaussian_nll_loss(x, x * 2, variance)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
