"""The results differ in their number, their dtype or their number of dimensions."""

import torch


def grow(x):
    return (x * 2).long()


def shrink(x):
    return x / 2


def step(x):
    return torch.cond(x.sum() > 0, grow, shrink, (x + 1,))


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
