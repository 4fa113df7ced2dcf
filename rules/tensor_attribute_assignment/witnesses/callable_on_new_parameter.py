"""A callable is set on a parameter that the compiled code made, and called."""

import torch
from torch import nn


def halve(value):
    return value / 2


def step(x):
    weight = nn.Parameter(x + 1)
    weight.halve = halve
    return weight.halve(weight)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
