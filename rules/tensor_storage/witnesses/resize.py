"""A tensor is resized in place."""

import torch


def step(x):
    y = x + 1
    y.resize_(3)
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
