"""A value is set on a parameter that the compiled code made."""

import torch
from torch import nn


def step(x):
    weight = nn.Parameter(x + 1)
    weight.scale = 2.0
    return weight * weight.scale


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
