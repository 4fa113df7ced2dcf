"""A value is set on an input or a weight."""

import torch


def step(x):
    x.seen = True
    return x + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
