"""`linearize` is inside compiled code."""

import torch


def step(x):
    return torch.func.linearize(torch.sin, x)[1](x) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
