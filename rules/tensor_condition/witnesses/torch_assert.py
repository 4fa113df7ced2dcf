"""`torch._assert` takes the truth value of a tensor."""

import torch


def step(x):
    y = x + 1
    torch._assert(y.sum() > 0, "the sum must be positive")
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
