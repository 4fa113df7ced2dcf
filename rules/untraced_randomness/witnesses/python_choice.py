"""`random.choice` or another function of `random` is called."""

import random

import torch


def scale(x):
    return (x + 1) * random.choice([1.0, 2.0, 3.0, 4.0])


def main(device="cpu"):
    fast, x = torch.compile(scale), torch.ones(3, device=device)
    return [fast(x) for _ in range(4)]
