"""A callable is set on a tensor that the compiled code made, and called."""

import torch


def halve(value):
    return value / 2


def step(x):
    y = x + 1
    y.halve = halve
    return y.halve(y)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
