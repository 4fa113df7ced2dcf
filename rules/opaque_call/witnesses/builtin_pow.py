"""The built-in `pow` is given a tensor."""

import torch


def step(x):
    return pow(x + 1, 2)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
