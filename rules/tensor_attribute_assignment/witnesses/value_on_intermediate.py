"""A value is set on a tensor that the compiled code made."""

import torch


def step(x):
    y = x + 1
    y.scale = 2.0
    return y * y.scale


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
