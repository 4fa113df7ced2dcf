"""A tensor bounds a `range`."""

import torch


def step(x):
    rounds = x.long().max()
    for _ in range(rounds):
        x = x + 1
    return x


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
