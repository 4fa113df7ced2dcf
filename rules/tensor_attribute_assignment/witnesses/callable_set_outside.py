"""Compiled code calls a callable that eager code set on a tensor."""

import torch


def halve(value):
    return value / 2


def step(x):
    return x.halve(x) + 1


def main(device="cpu"):
    x = torch.ones(3, device=device)
    x.halve = halve
    return torch.compile(step)(x)
