"""`random.shuffle` or `random.sample` reorders a list."""

import random

import torch


def mix(x):
    order = list(range(6))
    random.shuffle(order)
    return x[order] * 2


def main(device="cpu"):
    fast, x = torch.compile(mix), torch.arange(6.0, device=device)
    return [fast(x) for _ in range(3)]
