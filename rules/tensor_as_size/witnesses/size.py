"""A tensor is given as a size, a length or a padding."""

import torch


def step(x):
    count = x.long().max()
    return x.new_ones(count).sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
