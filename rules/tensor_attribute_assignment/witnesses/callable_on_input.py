"""A callable is set on an input, and called."""

import torch


def halve(value):
    return value / 2


def step(x):
    x.halve = halve
    return x.halve(x) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
