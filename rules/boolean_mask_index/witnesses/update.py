"""An augmented assignment reads through a boolean mask."""

import torch


def step(x):
    y = x + 1
    y[y > 2] += 1
    return y


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
