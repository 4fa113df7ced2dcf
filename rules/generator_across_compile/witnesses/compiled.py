"""A generator function is compiled."""

import torch


def step(x):
    return x.sin() + 1


def states(x):
    for _ in range(2):
        x = step(x)
        yield x


def main(device="cpu"):
    return list(torch.compile(states)(torch.ones(3, device=device)))
